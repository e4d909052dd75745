package hub_test

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/internal/hub"
)

const (
	commit      = "0123456789abcdef0123456789abcdef01234567"
	sha256OfABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// clientOf returns a client with an empty cache, for a Hub that runs handler.
func clientOf(t *testing.T, handler http.HandlerFunc) *hub.Client {
	return &hub.Client{Cache: t.TempDir(), Endpoint: serve(t, func(w http.ResponseWriter, r *http.Request) {
		// Like some mirrors, it names the commit only when asked with HEAD.
		if r.Method == http.MethodHead {
			w.Header().Set("X-Repo-Commit", commit)
		}
		handler(w, r)
	})}
}

func sendABC(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "abc") }

func TestFetchesOnceAndFromOneCommit(t *testing.T) {
	var requests []string
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		requests = append(requests, r.Method+" "+r.URL.Path)
		sendABC(w, r)
	})
	var progress strings.Builder
	client.Progress = &progress
	for range 2 {
		dir, err := client.Snapshot(t.Context(), "owner/model", "a.json", "sub/b.bin")
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(client.Cache, "models--owner--model", "snapshots", commit), dir)
		data, err := os.ReadFile(filepath.Join(dir, "sub", "b.bin"))
		require.NoError(t, err)
		assert.Equal(t, "abc", string(data))
	}
	client.Offline = true
	_, err := client.Snapshot(t.Context(), "owner/model", "a.json")
	require.NoError(t, err)
	_, err = client.Snapshot(t.Context(), "owner/model", "c.json")
	require.ErrorIs(t, err, hub.ErrOffline)

	pinned := " /owner/model/resolve/" + commit
	assert.Equal(t, []string{
		"HEAD /owner/model/resolve/main/a.json", "GET" + pinned + "/a.json",
		"HEAD" + pinned + "/sub/b.bin", "GET" + pinned + "/sub/b.bin",
	}, requests)
	assert.Contains(t, progress.String(), "sub/b.bin 100%")
}

func TestTokenStaysWithTheHub(t *testing.T) {
	var sent []string
	cdn := serve(t, func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		w.Header().Set("Etag", strings.Repeat("0", 64))
		sendABC(w, r)
	})
	client := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		sent = append(sent, r.Header.Get("Authorization"))
		w.Header().Set("X-Linked-Etag", `"`+sha256OfABC+`"`)
		target := "/moved"
		if r.URL.Path == target {
			target = cdn
		}
		http.Redirect(w, r, target, http.StatusFound)
	})
	client.Token = "secret"
	_, err := client.Snapshot(t.Context(), "owner/model", "a")
	require.NoError(t, err)
	assert.Equal(t, []string{"Bearer secret", "Bearer secret", "Bearer secret", ""}, sent)
}

func TestFollowsARenamedModel(t *testing.T) {
	hubURL := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if rest, ok := strings.CutPrefix(r.URL.Path, "/old/"); ok {
			http.Redirect(w, r, "/new/"+rest, http.StatusTemporaryRedirect)
			return
		}
		w.Header().Set("X-Repo-Commit", commit)
		sendABC(w, r)
	})
	client := hub.Client{Endpoint: hubURL, Cache: t.TempDir()}
	dir, err := client.Snapshot(t.Context(), "old/model", "a")
	require.NoError(t, err)
	assert.Equal(t, commit, filepath.Base(dir))
}

func TestFailureLeavesNoFile(t *testing.T) {
	for message, handler := range map[string]http.HandlerFunc{
		"404 Not Found": http.NotFound,
		"HF_TOKEN":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"stopped early": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "4")
			sendABC(w, r)
		},
		"corrupt": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Etag", `"`+sha256OfABC+`"`)
			_, _ = io.WriteString(w, "abd")
		},
		"names no commit": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Repo-Commit", "../elsewhere")
			sendABC(w, r)
		},
		"sent nothing": func(w http.ResponseWriter, r *http.Request) {
			sendABC(w, r)
			if r.Method == http.MethodGet {
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
		},
	} {
		t.Run(message, func(t *testing.T) {
			client := clientOf(t, handler)
			client.Timeout = time.Second
			_, err := client.Snapshot(t.Context(), "owner/model", "weights")
			require.ErrorContains(t, err, message)
			left, err := fs.Glob(os.DirFS(client.Cache), "*/snapshots/*/*")
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

func TestNamesStayInsideTheCache(t *testing.T) {
	client := clientOf(t, sendABC)
	_, err := client.Snapshot(t.Context(), "../model", "a")
	require.ErrorContains(t, err, "owner/name")
	_, err = client.Snapshot(t.Context(), "owner/model", "../a")
	require.ErrorContains(t, err, "not a path inside")
}

func TestFromEnvironment(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HF_") || name == "XDG_CACHE_HOME" {
			t.Setenv(name, "")
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	require.NoError(t, os.WriteFile(filepath.Join(home, "token"), []byte("saved\r\n"), 0o600))

	want := hub.Client{Endpoint: "https://huggingface.co", Progress: os.Stderr}
	after := func(variable, value string, change func()) {
		t.Setenv(variable, value)
		change()
		got, err := hub.FromEnvironment()
		require.NoError(t, err)
		assert.Equal(t, want, *got, variable)
	}
	after("HF_HOME", "", func() { want.Cache = filepath.Join(home, ".cache", "huggingface", "hub") })
	after("XDG_CACHE_HOME", "xdg", func() { want.Cache = filepath.Join("xdg", "huggingface", "hub") })
	after("HF_HOME", "~", func() { want.Cache, want.Token = filepath.Join(home, "hub"), "saved" })
	after("HF_HUB_CACHE", "models", func() { want.Cache = "models" })
	after("HF_TOKEN", "given", func() { want.Token = "given" })
	after("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", func() { want.Token = "" })
	after("HF_ENDPOINT", "https://mirror.test", func() { want.Endpoint = "https://mirror.test" })
	after("HF_HUB_OFFLINE", "0", func() {})
	after("HF_HUB_OFFLINE", "true", func() { want.Offline = true })
	after("HF_HUB_DOWNLOAD_TIMEOUT", "7", func() { want.Timeout = 7 * time.Second })
	after("HF_HUB_DISABLE_PROGRESS_BARS", "1", func() { want.Progress = nil })
}
