package clock

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32  = windows.NewLazySystemDLL("kernel32.dll")
	counter   = kernel32.NewProc("QueryPerformanceCounter").Addr()
	frequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())

	origin, originTicks = time.Now(), query(counter)
)

// query calls a function that cannot fail.
func query(function uintptr) (value int64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&value)))
	return value
}

func now() time.Time {
	ticks := query(counter) - originTicks
	// Whole seconds go first, or the product would overflow within the hour.
	return origin.Add(time.Duration(ticks/frequency)*time.Second + time.Duration(ticks%frequency*int64(time.Second)/frequency))
}
