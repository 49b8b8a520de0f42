package opengl

// #include <pthread.h>
import "C"

import "runtime"

// Cocoa aborts on any thread but the first, where only a lock in init keeps main.
func init() { runtime.LockOSThread() }

func mayUseGLFW() bool { return C.pthread_main_np() != 0 }
