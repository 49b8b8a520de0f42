package bench

import "syscall"

// peakRSS returns the most memory that the process has had resident, in bytes.
func peakRSS() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // 0 stands for unknown
	return usage.Maxrss
}
