package atomicfile

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

// File is a file to write in a folder.
type File struct {
	Name string
	Data []byte
}

// WriteAll puts the files in place, in order, once all of them are on the disk. A full disk thus changes none.
func WriteAll(dir string, files []File) error {
	staged := make([]*renameio.PendingFile, len(files))
	for i, f := range files {
		path := filepath.Join(dir, f.Name)
		pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(permissions), renameio.WithExistingPermissions(), beside(path))
		if err != nil {
			return explain(path, err)
		}
		defer func() { _ = pending.Cleanup() }() // a leftover temporary name spoils no file
		if _, err = pending.Write(f.Data); err == nil {
			err = pending.Sync() // a network file system reports a full disk only now
		}
		if err != nil {
			return explain(path, err)
		}
		staged[i] = pending
	}
	for i, pending := range staged {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			return explain(filepath.Join(dir, files[i].Name), err)
		}
	}
	return nil
}
