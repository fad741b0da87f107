#import <Cocoa/Cocoa.h>
#import <objc/runtime.h>

#include "_cgo_export.h"

static void openFiles(id delegate, SEL selector, NSApplication *application, NSArray *paths) {
	openDocuments((char *)[[paths componentsJoinedByString:@"\n"] UTF8String]);
	[application replyToOpenOrPrint:NSApplicationDelegateReplySuccess];
}

// GLFW's delegate lacks the method by which the Finder hands over files.
void answerFinder(void) {
	class_addMethod(objc_getClass("GLFWApplicationDelegate"), @selector(application:openFiles:), (IMP)openFiles, "v@:@@");
}
