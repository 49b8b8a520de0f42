package bench

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// peakRSS returns the most memory that the process has had resident, in bytes.
func peakRSS() int64 {
	// PROCESS_MEMORY_COUNTERS
	var counters struct {
		size, pageFaults uint32
		peakWorkingSet   uintptr
		_                [7]uintptr
	}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")
	// 0 stands for unknown.
	_, _, _ = query.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.peakWorkingSet)
}
