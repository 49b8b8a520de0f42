//go:build !windows

package atomicfile

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

// A temporary file beside the old one inherits the folder's group.
func replace(file string, data []byte) error {
	return renameio.WriteFile(file, data, 0o666, renameio.WithTempDir(filepath.Dir(file)))
}
