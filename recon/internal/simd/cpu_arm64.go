package simd

const vectorName = "neon"

// useVector is always true at first: NEON is part of the architecture.
var useVector = true
