package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

const commitHeader = "X-Repo-Commit"

// download fetches a file at a commit, or from the main branch if commit is "",
// and returns the commit that it came from.
func (c *Client) download(ctx context.Context, model cachedModel, repo, commit, file string) (string, error) {
	if c.Offline {
		return "", ErrOffline
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := cmp.Or(c.Timeout, 30*time.Second)
	silence := time.AfterFunc(timeout, func() {
		cancel(fmt.Errorf("the server sent nothing for %v (HF_HUB_DOWNLOAD_TIMEOUT)", timeout))
	})
	defer silence.Stop()

	served, checksum, err := c.describe(ctx, repo, cmp.Or(commit, "main"), file)
	if err != nil {
		return "", err
	}
	if commit == "" {
		if commit = served; !commitHash.MatchString(commit) {
			return "", errors.New("the answer names no commit, so it is not from a Hugging Face Hub; check HF_ENDPOINT and any proxy")
		}
		if err := model.setCommit(commit); err != nil {
			return "", err
		}
	}
	response, err := c.request(ctx, http.MethodGet, repo, commit, file)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	advance, end := c.progress(file, response.ContentLength)
	defer end()
	return commit, writeWhole(filepath.Join(model.snapshot(commit), file), func(w io.Writer) error {
		hash := sha256.New()
		progress := observer(func(n int) {
			silence.Reset(timeout)
			advance(n)
		})
		if _, err := io.Copy(io.MultiWriter(w, hash, progress), response.Body); err != nil {
			return fmt.Errorf("the download stopped early: %w", err)
		}
		if got := hex.EncodeToString(hash.Sum(nil)); len(checksum) == len(got) && checksum != got {
			return fmt.Errorf("the download is corrupt: its SHA-256 is %s, not %q", got, checksum)
		}
		return nil
	})
}

// describe returns a file's commit and its ETag, which for a large file is its
// SHA-256. It asks with HEAD, since some mirrors leave both out of a GET's answer.
func (c *Client) describe(ctx context.Context, repo, revision, file string) (commit, etag string, err error) {
	response, err := c.request(ctx, http.MethodHead, repo, revision, file)
	if err != nil {
		return "", "", err
	}
	defer response.Body.Close()
	etag = cmp.Or(response.Header.Get("X-Linked-Etag"), response.Header.Get("Etag"))
	return response.Header.Get(commitHeader), strings.Trim(etag, `"`), nil
}

func (c *Client) request(ctx context.Context, method, repo, revision, file string) (*http.Response, error) {
	address, err := url.JoinPath(c.Endpoint, repo, "resolve", revision, file)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	// Compression would hide the length, and weights do not shrink.
	request.Header.Set("Accept-Encoding", "identity")
	client := http.Client{Transport: authorizer{request.URL, c.Token}}
	if method == http.MethodHead {
		client.CheckRedirect = stopAtDescription
	}
	response, err := client.Do(request)
	if err != nil || response.StatusCode == http.StatusOK || method == http.MethodHead && response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	defer response.Body.Close()
	hint := ""
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		hint = "; check the model's name, and HF_TOKEN if it is private or gated"
	}
	return nil, fmt.Errorf("%s answered %d %s%s", request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode), hint)
}

// authorizer adds a token to the requests for one origin. A header set on the
// first request would follow redirects to subdomains, such as the Hub's CDN.
type authorizer struct {
	origin *url.URL
	token  string
}

func (a authorizer) RoundTrip(r *http.Request) (*http.Response, error) {
	if a.token != "" && r.URL.Scheme == a.origin.Scheme && r.URL.Host == a.origin.Host {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+a.token)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// stopAtDescription follows a renamed model, but not the redirect to a CDN: the
// Hub describes the file in that redirect, and a CDN's ETag is its own.
func stopAtDescription(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	if next.Response.Header.Get(commitHeader) != "" || len(earlier) >= maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// progress starts a bar, and returns functions that advance it and end its line.
// A bar that cannot be drawn is no reason to stop, so its errors are dropped.
func (c *Client) progress(file string, size int64) (advance func(n int), end func()) {
	if c.Progress == nil || size <= 0 {
		return func(int) {}, func() {}
	}
	bar := progressbar.NewOptions64(size,
		progressbar.OptionSetWriter(c.Progress),
		progressbar.OptionSetDescription(file),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond),
	)
	return func(n int) { _ = bar.Add(n) }, func() { fmt.Fprintln(c.Progress) }
}

// observer is a writer that is told how many bytes went by.
type observer func(n int)

func (o observer) Write(p []byte) (int, error) {
	o(len(p))
	return len(p), nil
}
