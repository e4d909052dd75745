package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/tensor"
)

const roleVariable = "TEST_ROLE"

// roles is what the test binary can be instead of a test.
var roles = map[string]func(){
	"builtin": func() { Serve(builtin()) },
	"moody":   func() { Serve(moody{builtin()}) },
	"liar":    func() { serve(liar{server: must(newServer(builtin()))}, func() error { return nil }) },
	"babbler": func() { serve(babbler{must(newServer(builtin()))}, func() error { return nil }) },
	"greeter": func() {
		fmt.Println(strings.ReplaceAll(os.Args[1], "DIR", os.Getenv("PLUGIN_UNIX_SOCKET_DIR")))
		_, _ = io.Copy(io.Discard, os.Stdin)
	},
	"quitter": func() {
		fmt.Fprintln(os.Stderr, "no device \x1b[2J")
		os.Exit(3)
	},
	"mute": func() { time.Sleep(time.Hour) },
	"once": func() {
		if os.Mkdir(os.Args[1], 0o700) != nil {
			os.Exit(4)
		}
		Serve(moody{builtin()})
	},
	"host": func() {
		fmt.Println(pidOf(must(Open(playing("builtin")))))
		time.Sleep(time.Hour)
	},
}

func TestMain(m *testing.M) {
	if role := roles[os.Getenv(roleVariable)]; role != nil {
		role()
		return
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func builtin() api.Backend { return must(dispatch.Default()).Backend() }

func playing(role string, args ...string) Config {
	return Config{Path: must(os.Executable()), Args: args, Env: []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}}
}

func opened(t testing.TB, config Config, via transport) *backend {
	b, err := open(config, via)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	return b.(*backend)
}

func scopeOn(ctx context.Context, b api.Backend) *tensor.Scope {
	return tensor.NewScope(ctx, tensor.WithDispatcher(must(dispatch.New(b)).WithoutFallback()))
}

func pidOf(b api.Backend) int {
	return must(b.(*backend).running(context.Background())).child.command.Process.Pid
}

// The values on which a moody backend misbehaves.
const (
	crash = 1000 + iota
	panics
	hang
	awaitCancel
	badBool
	shrink
	readSecret
	declines
)

// moody scribbles on its operands and misbehaves when its first input starts with one of those.
type moody struct{ api.Backend }

func (m moody) Run(c *api.Call) error {
	mood := api.Storage[float32](&c.In[0])[0]
	if mood < crash {
		return m.Backend.Run(c)
	}
	clear(c.In[0].Data)
	c.Out[0].Data[0] = 2
	fmt.Fprintln(os.Stderr, "last words")
	switch mood {
	case crash:
		os.Exit(7)
	case panics:
		panic("a bug")
	case hang:
		time.Sleep(time.Hour)
	case awaitCancel:
		<-c.Context.Done()
		return c.Err()
	case shrink:
		return os.Truncate("/proc/self/fd/"+strconv.Itoa(stagingDescriptor), 0)
	case declines:
		return api.ErrUnsupported
	case readSecret:
		return fmt.Errorf("secret=%q given=%q", os.Getenv("SECRET"), os.Getenv("GIVEN"))
	}
	return nil
}

// babbler answers on a direct stream with its argument.
type babbler struct{ *server }

func (babbler) Describe(context.Context, *pb.DescribeRequest) (*pb.Description, error) {
	description := describe(builtin())
	description.TakesDirectStreams = acceptSockets(inletDescriptor, func(socket *os.File) {
		must(socket.WriteString(os.Args[1]))
		_, _ = io.Copy(io.Discard, socket)
	})
	return description, nil
}

// liar breaks the protocol in the way that its argument names.
type liar struct{ *server }

func (liar) Serve(stream pb.Backend_ServeServer) error {
	request, err := stream.Recv()
	if err != nil {
		return err
	}
	if _, err := stream.Recv(); err != nil { // the input's one chunk
		return err
	}
	fmt.Fprintln(os.Stderr, "last words")
	id := request.GetCall().GetId()
	result := func(id uint64, status pb.Status) *pb.Reply {
		return &pb.Reply{Kind: &pb.Reply_Result{Result: &pb.Result{Id: id, Status: status}}}
	}
	reply := map[string]*pb.Reply{
		"another id": result(id+1, pb.Status_STATUS_OK),
		"no status":  result(id, 0),
		"odd status": result(id, 99),
		"no data":    result(id, pb.Status_STATUS_OK),
		"much data":  {Kind: &pb.Reply_Chunk{Chunk: make([]byte, 1000)}},
		"empty":      {},
	}[os.Args[1]]
	if reply == nil {
		return nil
	}
	if err := stream.Send(reply); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}
