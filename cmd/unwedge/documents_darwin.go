package main

// #cgo LDFLAGS: -framework Cocoa
// void answerFinder(void);
import "C"

import "strings"

var documents = make(chan []string, 16)

// listenForDocuments yields the files that the Finder asks the program to open.
func listenForDocuments() <-chan []string {
	C.answerFinder()
	return documents
}

//export openDocuments
func openDocuments(lines *C.char) {
	select {
	case documents <- strings.Split(C.GoString(lines), "\n"):
	default: // The main thread must not wait.
	}
}
