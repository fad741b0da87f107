package simd

const vectorName = "neon"

// useVector is true, since every arm64 CPU has NEON. Tests turn it off to run the Go twins.
var useVector = true
