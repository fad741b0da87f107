package recon

// Version is the release of Unwedge, which both programs and the packages report.
const Version = "0.3.0"
