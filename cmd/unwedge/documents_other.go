//go:build !darwin

package main

// listenForDocuments yields nothing, since these systems name the files on the command line.
func listenForDocuments() <-chan []string { return nil }
