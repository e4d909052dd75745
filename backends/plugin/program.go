package plugin

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// inherited is all that a plugin sees of the host's environment, which may hold secrets.
var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR", "TEMP", "TMP", "SYSTEMROOT", "USERPROFILE", "GOMAXPROCS"}

// locate returns the program's absolute path. LookPath finds no bare name in the working directory.
func locate(path string) (string, error) {
	found, err := exec.LookPath(path)
	if err != nil && filepath.Base(path) == path {
		return "", fmt.Errorf("plugin %q: %w; for a program in the working directory, write ./ before its name", path, err)
	}
	if err != nil {
		return "", fmt.Errorf("plugin %q: %w", path, err)
	}
	return filepath.Abs(found)
}

// verify checks the program against its pinned hash, if it has one.
func verify(config *Config) error {
	if config.SHA256 == "" {
		return nil
	}
	file, err := os.Open(config.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(sum, strings.TrimSpace(config.SHA256)) {
		return fmt.Errorf("was not run, since its SHA-256 is %s and not the pinned %q", sum, config.SHA256)
	}
	return nil
}

// socketParent is the temporary directory, unless a socket below it could not be bound or named in a handshake.
func socketParent() string {
	// A socket's path has 103 bytes on macOS, and go-plugin adds up to 38.
	const longest = 64
	directory := os.TempDir()
	if runtime.GOOS != "windows" && (len(directory) > longest || strings.ContainsAny(directory, "|\n")) {
		return "/tmp"
	}
	return directory
}

func environment(config *Config) (variables []string) {
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return append(variables, config.Env...)
}
