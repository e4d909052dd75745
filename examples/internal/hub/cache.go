package hub

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// cachedModel is a model's directory in huggingface_hub's cache: refs/main
// names a commit, and snapshots/COMMIT holds its files.
type cachedModel string

func (m cachedModel) ref() string { return filepath.Join(string(m), "refs", "main") }

func (m cachedModel) snapshot(commit string) string {
	return filepath.Join(string(m), "snapshots", commit)
}

// commit returns the cached commit of the main branch, or "".
func (m cachedModel) commit() string {
	ref, _ := os.ReadFile(m.ref())
	return commitHash.FindString(strings.TrimSpace(string(ref)))
}

func (m cachedModel) setCommit(commit string) error {
	return writeWhole(m.ref(), func(w io.Writer) error {
		_, err := io.WriteString(w, commit)
		return err
	})
}

func (m cachedModel) has(commit, file string) bool {
	_, err := os.Stat(filepath.Join(m.snapshot(commit), file))
	return err == nil
}

// writeWhole makes a file appear at path only once all of it is on disk.
func writeWhole(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Unlike os.CreateTemp this obeys the umask, which a shared cache relies on.
	f, err := os.Create(path + "." + rand.Text() + ".incomplete")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
