package tensor

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/dispatch"
)

// Scope owns the results of a piece of work, and carries its context, backend
// and thread limit. A result belongs to the deepest scope among its operands.
//
// The nil *Scope is no scope: its tensors are left to Release or the collector.
type Scope struct {
	parent *Scope
	scopeSettings

	closed atomic.Bool
	mutex  sync.Mutex
	loans  []loan
	// room, if not nil, is from loanRooms, and is where loans started.
	room *loanRoom
}

// scopeSettings is what a child inherits.
type scopeSettings struct {
	ctx        context.Context
	dispatcher *dispatch.Dispatcher
	threads    int
	trace      func(dispatch.Event)
	err        error
}

type loan struct {
	store      *storage
	generation uint64
}

// loanRoom is enough for a layer of a model, whose scope then allocates no list.
type loanRoom [32]loan

var loanRooms = sync.Pool{New: func() any { return new(loanRoom) }}

var (
	errClosedScope     = api.Errorf(ErrScope, "the scope is closed")
	errUnrelatedScopes = api.Errorf(ErrScope, "the operands belong to unrelated scopes; borrow one with Use")
)

// Option is a setting of a scope. If it is wrong, the scope's Err and all of its
// results carry the error.
type Option func(*scopeSettings) error

// WithBackend runs the scope's operations on the named backend.
func WithBackend(name string) Option {
	return func(s *scopeSettings) (err error) {
		s.dispatcher, err = dispatch.Named(name)
		return err
	}
}

// WithDispatcher runs the scope's operations through d.
func WithDispatcher(d *dispatch.Dispatcher) Option {
	return func(s *scopeSettings) error {
		s.dispatcher = d
		return nil
	}
}

// WithThreads limits the goroutines that work on one operation; 0 is the process's limit.
func WithThreads(limit int) Option {
	return func(s *scopeSettings) error {
		if s.threads = limit; limit < 0 {
			return api.Errorf(ErrArgument, "the thread limit is %d but must not be negative", limit)
		}
		return nil
	}
}

// WithContext replaces the context that a child would inherit.
func WithContext(ctx context.Context) Option {
	return func(s *scopeSettings) error {
		s.ctx = ctx
		return nil
	}
}

// WithTrace reports each of the scope's operations to hook, such as the Record of a [dispatch.Profile].
func WithTrace(hook func(dispatch.Event)) Option {
	return func(s *scopeSettings) error {
		s.trace = hook
		return nil
	}
}

// NewScope opens a scope whose operations stop when ctx is done.
func NewScope(ctx context.Context, options ...Option) *Scope {
	return (&Scope{scopeSettings: scopeSettings{ctx: ctx}}).with(options)
}

// Child opens a scope inside s, with its settings.
func (s *Scope) Child(options ...Option) *Scope {
	child := &Scope{parent: s}
	if s != nil {
		child.scopeSettings, child.err = s.scopeSettings, s.check()
	}
	return child.with(options)
}

func (s *Scope) with(options []Option) *Scope {
	for _, option := range options {
		if option != nil {
			s.err = cmp.Or(s.err, option(&s.scopeSettings))
		}
	}
	return s
}

// Err says why operations in s fail: a wrong option, a context that is done, or Close.
func (s *Scope) Err() error {
	if err := s.check(); err != nil || s == nil || s.ctx == nil {
		return err
	}
	return s.ctx.Err()
}

// Close releases the scope's tensors, except those that were kept. It leaves
// child scopes alone. Closing twice is harmless.
func (s *Scope) Close() {
	if s == nil {
		return
	}
	s.mutex.Lock()
	loans, room := s.loans, s.room
	s.loans, s.room = nil, nil
	s.closed.Store(true)
	s.mutex.Unlock()
	// The pool hands out the last buffer first, so the next run gets them in this one's order.
	for _, l := range slices.Backward(loans) {
		if l.store.keeper.Load() == s {
			l.store.release(l.generation)
		}
	}
	if room != nil {
		clear(room[:])
		loanRooms.Put(room)
	}
}

// Use borrows x: it returns a view whose results belong to s. Closing s does not release x.
func (s *Scope) Use(x *Tensor) *Tensor {
	if x.invalid() {
		return x
	}
	if err := s.check(); err != nil {
		return x.refuse("use", err)
	}
	borrowed := x.alias()
	borrowed.scope = s
	return borrowed
}

// Keep passes y's storage from s, or from a scope inside s, to the parent of s.
// It returns y as a tensor of the parent; a view stays a view, which is harmless
// to release. Storage that s does not hold stays with its owner.
func (s *Scope) Keep(y *Tensor) *Tensor {
	if s == nil || y.invalid() {
		return y
	}
	if err := y.pin(); err != nil {
		return y.refuse("keep", err)
	}
	defer y.store.unpin()
	kept := y.alias()
	kept.scope = s.parent.nearestOpen()
	if y.store.keeper.Load().within(s) {
		kept.owner = y.owner
		if err := kept.scope.adopt(kept); err != nil {
			return y.refuse("keep", err)
		}
	}
	return kept
}

// Scoped runs layer on t in a child of t's scope, and keeps only its result. The
// layer's temporaries are then reused while they are still in cache.
func (t *Tensor) Scoped(layer func(*Tensor) *Tensor) *Tensor {
	if layer == nil {
		return t.refuse("scoped", api.Errorf(ErrArgument, "the layer is nil"))
	}
	s := t.Scope().Child()
	defer s.Close()
	return s.Keep(layer(s.Use(t)))
}

// Scope returns the scope that t's results belong to, which may be nil.
func (t *Tensor) Scope() *Scope {
	if t == nil {
		return nil
	}
	return t.scope.nearestOpen()
}

func (s *Scope) check() error {
	switch {
	case s == nil:
		return nil
	case s.closed.Load():
		return errClosedScope
	}
	return s.err
}

func (s *Scope) nearestOpen() *Scope {
	for s != nil && s.closed.Load() {
		s = s.parent
	}
	return s
}

// within reports whether s is outer or lies inside it. Everything lies inside nil.
func (s *Scope) within(outer *Scope) bool {
	for s != nil && s != outer {
		s = s.parent
	}
	return s == outer
}

// deeper returns the scope that lies within the other. If neither does, it returns a and false.
func deeper(a, b *Scope) (_ *Scope, related bool) {
	if b.within(a) {
		return b, true
	}
	return a, a.within(b)
}

// Threads returns the most goroutines that work on one of the scope's calls.
func (s *Scope) Threads() int {
	_, limit := s.limits()
	return min(cmp.Or(limit, math.MaxInt), runtime.GOMAXPROCS(0))
}

// limits returns the context, which may be nil, and the thread limit.
func (s *Scope) limits() (ctx context.Context, threads int) {
	if s != nil {
		ctx, threads = s.ctx, s.threads
	}
	if threads == 0 {
		threads = dispatch.Threads()
	}
	return ctx, threads
}

func (s *Scope) chooseDispatcher() (d *dispatch.Dispatcher, err error) {
	if s == nil {
		return dispatch.Default()
	}
	if d = s.dispatcher; d == nil {
		d, err = dispatch.Default()
	}
	if s.trace != nil && err == nil {
		d = d.WithTrace(s.trace)
	}
	return d, err
}

// adopt makes t's storage one that s releases.
func (s *Scope) adopt(t *Tensor) error {
	if s == nil {
		t.store.keeper.Store(nil)
		return nil
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed.Load() {
		return errClosedScope
	}
	if s.room == nil {
		s.room = loanRooms.Get().(*loanRoom)
		s.loans = s.room[:0]
	}
	// Forgetting what has gone since lets a scope live long in bounded memory.
	if len(s.loans) == cap(s.loans) {
		s.loans = slices.DeleteFunc(s.loans, func(l loan) bool { return !l.store.holds(l.generation) || l.store.keeper.Load() != s })
		s.loans = slices.Grow(s.loans, len(s.loans))
	}
	t.store.keeper.Store(s)
	s.loans = append(s.loans, loan{t.store, t.generation})
	return nil
}

// hand gives s a new tensor, once it is complete: until then no Close can recycle it.
func (s *Scope) hand(t *Tensor) error {
	if s == nil {
		return nil
	}
	t.scope = s
	return s.adopt(t)
}
