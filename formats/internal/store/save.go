package store

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kiln/kiln/api"
)

// Output is a file to save.
type Output struct {
	Path  string
	Write func(io.Writer) error
	// Like, if set, is the file whose permissions to take in place of those of an old one at Path.
	Like string
}

// Save makes path hold what write writes, or on failure leaves it as it was.
func Save(path string, write func(io.Writer) error) error {
	return SaveAll([]Output{{Path: path, Write: write}})
}

// SaveAll writes every output to a temporary file, and only then renames them in order.
// They share a directory.
func SaveAll(outputs []Output) error {
	var pending []*draft
	defer func() {
		for _, d := range pending {
			os.Remove(d.temporary)
		}
	}()
	for _, output := range outputs {
		d, err := newDraft(output)
		if err != nil {
			return InFile(output.Path, err)
		}
		pending = append(pending, d)
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if err := os.Rename(pending[0].temporary, pending[0].target); err != nil {
			return err
		}
		// The last file depends on all the others, and the caller may then remove what it replaced.
		if len(outputs) > 1 && len(pending) <= 2 {
			syncDirectory(filepath.Dir(pending[0].target))
		}
	}
	return nil
}

// syncDirectory keeps a loss of power from undoing a rename but not what follows it. Not every system can.
func syncDirectory(path string) {
	if directory, err := os.Open(path); err == nil {
		_ = directory.Sync()
		_ = directory.Close()
	}
}

// draft is a complete temporary file beside the one that it will replace.
type draft struct{ temporary, target string }

// newDraft keeps an old file's permissions. A symbolic link will be replaced, not
// followed, since in a cache of models it leads to a file that others share.
func newDraft(output Output) (*draft, error) {
	d := &draft{target: output.Path}
	mode := fs.FileMode(0o666)
	old, err := os.Stat(cmp.Or(output.Like, d.target))
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return nil, api.Errorf(api.ErrArgument, "cannot replace a directory, pipe or device")
	} else if exists {
		mode = old.Mode().Perm()
	}
	d.temporary = filepath.Join(filepath.Dir(d.target), ".kiln-"+rand.Text()+".tmp")
	// os.CreateTemp would make the file private, whatever the umask says.
	file, err := os.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	if exists {
		_ = file.Chmod(mode) // This undoes the umask, where the file system has permissions.
	}
	if err := cmp.Or(fill(file, output.Write), file.Close()); err != nil {
		os.Remove(d.temporary)
		return nil, err
	}
	return d, nil
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := write(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	// Otherwise a crash could keep the rename and lose the data.
	return file.Sync()
}
