package thread

import "syscall"

func current() ID {
	id, _, _ := syscall.RawSyscall(syscall.SYS_THREAD_SELFID, 0, 0, 0)
	return ID(id)
}
