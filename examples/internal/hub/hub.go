// Package hub fetches models from the Hugging Face Hub for Kiln's examples.
//
// It shares the cache of Python's huggingface_hub, so a model that either has
// fetched is not fetched again.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrOffline means that a file is not cached and the client may not fetch it.
var ErrOffline = errors.New("not in the cache, and HF_HUB_OFFLINE is set")

// Client fetches files into a cache.
type Client struct {
	// Endpoint is the address of the Hub or of a mirror.
	Endpoint string
	// Cache is the directory that holds the models.
	Cache string
	// Token, if set, is sent to Endpoint and nowhere else.
	Token string
	// Offline forbids all requests.
	Offline bool
	// Timeout is how long the server may stay silent. Zero means 30 seconds.
	Timeout time.Duration
	// Progress, if set, is where progress bars are drawn.
	Progress io.Writer
}

// FromEnvironment returns a client that draws progress on standard error and
// honours HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN, HF_TOKEN_PATH,
// HF_HUB_OFFLINE, HF_HUB_DOWNLOAD_TIMEOUT, HF_HUB_DISABLE_PROGRESS_BARS and
// HF_HUB_DISABLE_IMPLICIT_TOKEN.
func FromEnvironment() (*Client, error) {
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface"))
	cache, err := expandHome(cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub")))
	if err != nil {
		return nil, fmt.Errorf("no place for the model cache; set HF_HOME: %w", err)
	}
	c := &Client{
		Endpoint: cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"),
		Cache:    cache,
		Offline:  isOn("HF_HUB_OFFLINE"),
	}
	if !isOn("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		c.Token = strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), savedToken(home)))
	}
	if !isOn("HF_HUB_DISABLE_PROGRESS_BARS") {
		c.Progress = os.Stderr
	}
	if text := os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"); text != "" {
		seconds, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("HF_HUB_DOWNLOAD_TIMEOUT is %q but must be a whole number of seconds", text)
		}
		c.Timeout = time.Duration(seconds) * time.Second
	}
	return c, nil
}

// Fetch is [Client.Snapshot] for the client that [FromEnvironment] returns.
func Fetch(ctx context.Context, repo string, files ...string) (dir string, err error) {
	client, err := FromEnvironment()
	if err != nil {
		return "", err
	}
	return client.Snapshot(ctx, repo, files...)
}

// savedToken returns the token that `hf auth login` left, if there is one.
func savedToken(home string) string {
	path, _ := expandHome(cmp.Or(os.Getenv("HF_TOKEN_PATH"), filepath.Join(home, "token")))
	token, _ := os.ReadFile(path)
	return string(token)
}

func isOn(variable string) bool {
	return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv(variable)))
}

func expandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

var (
	repoName   = regexp.MustCompile(`^(\w[\w.-]*/)?\w[\w.-]*$`)
	commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Snapshot returns a directory that holds the named files of a model, such as
// "sentence-transformers/all-MiniLM-L6-v2", and fetches those that it lacks.
// All come from one commit: the main branch as it was when first fetched.
func (c *Client) Snapshot(ctx context.Context, repo string, files ...string) (string, error) {
	if !repoName.MatchString(repo) || len(files) == 0 {
		return "", fmt.Errorf("need a model's name, as in owner/name, and some files, but got %q and %q", repo, files)
	}
	model := cachedModel(filepath.Join(c.Cache, "models--"+strings.ReplaceAll(repo, "/", "--")))
	commit := model.commit()
	for _, file := range files {
		if !fs.ValidPath(file) || !filepath.IsLocal(file) {
			return "", fmt.Errorf("%q is not a path inside a model", file)
		}
		if commit != "" && model.has(commit, file) {
			continue
		}
		var err error
		if commit, err = c.download(ctx, model, repo, commit, file); err != nil {
			return "", fmt.Errorf("fetch %s of %s: %w", file, repo, err)
		}
	}
	return model.snapshot(commit), nil
}
