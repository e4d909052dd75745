package main

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// smallService embeds every query as (0.6, 0.8), and holds three directions in the plane.
func smallService(t *testing.T) *service {
	index, err := newIndex(t.Context(), [][]float32{{1, 0}, {0, 1}, {-1, 0}}, 0, false)
	require.NoError(t, err)
	embed := func(context.Context, []string) ([][]float32, error) { return [][]float32{{0.6, 0.8}}, nil }
	return newService(embed, index, []string{"east", "north", "west"}, time.Minute)
}

// ask calls the handler directly, with no connection.
func ask(s *service, method, target string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler(&net.TCPAddr{IP: net.IPv6loopback}).ServeHTTP(w, httptest.NewRequest(method, target, nil))
	return w
}

func TestSearchGivesTheNearestFirst(t *testing.T) {
	var hits []hit
	require.NoError(t, json.Unmarshal(ask(smallService(t), "GET", "http://localhost/search?q=a").Body.Bytes(), &hits))
	assert.Equal(t, []hit{{1, 0.8, "north"}, {0, 0.6, "east"}, {2, -0.6, "west"}}, hits)
}

func TestAVectorIsFoundInAnyShard(t *testing.T) {
	vectors := slices.Repeat([][]float32{{1, 0, 0, 0, 0, 0, 0, 0}}, shardRows+2)
	vectors[shardRows+1] = []float32{0, 0.6, 0, 0, 0, 0, 0, -0.8}
	for _, eightBit := range []bool{false, true} {
		index, err := newIndex(t.Context(), vectors, shardRows+100, eightBit)
		require.NoError(t, err)
		positions, cosines, err := index.nearest(t.Context(), vectors[shardRows+1], 2)
		require.NoError(t, err)
		assert.EqualValues(t, shardRows+1, positions[0])
		assert.InDelta(t, 1, cosines[0], 0.01)
		assert.Greater(t, positions[1], positions[0], "a random vector is nearer than a perpendicular one")
	}
}

func TestWrongRequestsAreRefused(t *testing.T) {
	s := smallService(t)
	for target, status := range map[string]int{
		"http://127.0.0.1:1/embed?q=a":      http.StatusOK,
		"http://[::1]:1/search?q=a&k=100":   http.StatusOK,
		"http://localhost/search":           http.StatusBadRequest,
		"http://localhost/search?q=a&k=0":   http.StatusBadRequest,
		"http://localhost/search?q=a&k=101": http.StatusBadRequest,
		"http://localhost/search?q=a&k=x":   http.StatusBadRequest,
		"http://localhost/":                 http.StatusNotFound,
		"http://other.invalid/search?q=a":   http.StatusForbidden,

		"http://localhost/embed?q=" + strings.Repeat("a", maxQueryBytes+1): http.StatusBadRequest,
	} {
		assert.Equal(t, status, ask(s, "GET", target).Code, "%.50s", target)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, ask(s, "POST", "http://localhost/search?q=a").Code)
}

func TestOverloadAndFailure(t *testing.T) {
	const target = "http://localhost/search?q=a"
	s := smallService(t)
	s.timeout = time.Millisecond
	for range maxScans {
		s.scans <- struct{}{}
	}
	assert.Equal(t, http.StatusGatewayTimeout, ask(s, "GET", target).Code)

	s.timeout = time.Minute
	s.embed = func(context.Context, []string) ([][]float32, error) { return nil, errors.New("a private path") }
	assert.Equal(t, "internal error\n", ask(s, "GET", target).Body.String())

	require.Empty(t, s.requests)
	for range maxRequests {
		s.requests <- struct{}{}
	}
	assert.Equal(t, http.StatusServiceUnavailable, ask(s, "GET", target).Code)
}
