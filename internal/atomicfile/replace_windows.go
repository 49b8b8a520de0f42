package atomicfile

import "os"

// Windows has no atomic rename.
func replace(file string, data []byte) error { return os.WriteFile(file, data, 0o666) }
