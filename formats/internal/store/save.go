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

// Save makes path hold what write writes, or on failure leaves it as it was.
func Save(path string, write func(io.Writer) error) error {
	draft, err := NewDraft(path, write)
	if err != nil {
		return err
	}
	return draft.Commit()
}

// Draft is a complete temporary file beside the one that it will replace.
type Draft struct{ temporary, target string }

// NewDraft writes a draft. A symbolic link is followed, and an old file's permissions are kept.
func NewDraft(path string, write func(io.Writer) error) (*Draft, error) {
	d := &Draft{target: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		d.target = target
	}
	mode := fs.FileMode(0o666)
	old, err := os.Stat(d.target)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		return nil, InFile(path, api.Errorf(api.ErrArgument, "cannot replace a directory, pipe or device"))
	} else if exists {
		mode = old.Mode().Perm()
	}
	d.temporary = filepath.Join(filepath.Dir(d.target), ".kiln-"+rand.Text()+".tmp")
	// os.CreateTemp would make the file private, whatever the umask says.
	file, err := os.OpenFile(d.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, InFile(path, cmp.Or(errors.Unwrap(err), err))
	}
	if exists {
		_ = file.Chmod(mode) // This undoes the umask, where the file system has permissions.
	}
	if err := cmp.Or(fill(file, write), file.Close()); err != nil {
		d.Discard()
		return nil, InFile(path, err)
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

// Commit renames the draft, or discards it if it cannot.
func (d *Draft) Commit() error {
	err := os.Rename(d.temporary, d.target)
	if err != nil {
		d.Discard()
	}
	return err
}

// Discard removes a draft that has not been committed.
func (d *Draft) Discard() { os.Remove(d.temporary) }
