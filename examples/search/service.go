package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxQueryBytes = 2048
	maxHits       = 100
	// maxRequests are at work or waiting at once. Further ones are refused, which bounds memory.
	maxRequests = 64
	// maxScans run at once. Each can use every processor, so more would only make all of them late.
	maxScans = 2
)

type embedder func(ctx context.Context, texts []string) ([][]float32, error)

type service struct {
	embed           embedder
	index           *index
	texts           []string
	timeout         time.Duration
	requests, scans chan struct{}
}

func newService(embed embedder, index *index, texts []string, timeout time.Duration) *service {
	return &service{embed, index, texts, timeout, make(chan struct{}, maxRequests), make(chan struct{}, maxScans)}
}

type hit struct {
	ID     int64   `json:"id"`
	Cosine float32 `json:"cosine"`
	// Text is empty for a random vector.
	Text string `json:"text,omitempty"`
}

// badRequest is an error that the client can mend.
type badRequest struct{ error }

// handler is the service as it is offered on an address.
func (s *service) handler(address net.Addr) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /embed", endpoint(s, s.vector))
	mux.Handle("GET /search", endpoint(s, s.search))
	if tcp, ok := address.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		return mux
	}
	// A web page could otherwise read the texts, by pointing its own name at this machine.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "the host must be localhost or a loopback address", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// endpoint gives answer the service's limits and deadline, and writes its result as JSON.
func endpoint[T any](s *service, answer func(context.Context, url.Values) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case s.requests <- struct{}{}:
			defer func() { <-s.requests }()
		default:
			w.Header().Set("Retry-After", "1")
			http.Error(w, "too many requests at once", http.StatusServiceUnavailable)
			return
		}
		// The request's context also ends when its client goes away.
		ctx, cancel := context.WithTimeout(r.Context(), s.timeout)
		defer cancel()
		result, err := answer(ctx, r.URL.Query())
		switch {
		case err == nil:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // There is nobody left to tell of a failure.
		case errors.As(err, new(badRequest)):
			http.Error(w, err.Error(), http.StatusBadRequest)
		case ctx.Err() != nil:
			http.Error(w, fmt.Sprintf("no answer within %v", s.timeout), http.StatusGatewayTimeout)
		default:
			log.Print(err)
			http.Error(w, "internal error", http.StatusInternalServerError)
		}
	}
}

func (s *service) vector(ctx context.Context, query url.Values) ([]float32, error) {
	text := query.Get("q")
	if text == "" || len(text) > maxQueryBytes {
		return nil, badRequest{fmt.Errorf("q must have 1 to %d bytes", maxQueryBytes)}
	}
	vectors, err := s.embed(ctx, []string{text})
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

func (s *service) search(ctx context.Context, query url.Values) ([]hit, error) {
	k, err := strconv.Atoi(cmp.Or(query.Get("k"), "10"))
	if err != nil || k < 1 || k > maxHits {
		return nil, badRequest{fmt.Errorf("k must be a whole number from 1 to %d", maxHits)}
	}
	vector, err := s.vector(ctx, query)
	if err != nil {
		return nil, err
	}
	select {
	case s.scans <- struct{}{}:
		defer func() { <-s.scans }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	positions, cosines, err := s.index.nearest(ctx, vector, k)
	hits := make([]hit, len(positions))
	for i, position := range positions {
		hits[i] = hit{ID: position, Cosine: cosines[i]}
		if position < int64(len(s.texts)) {
			hits[i].Text = s.texts[position]
		}
	}
	return hits, err
}
