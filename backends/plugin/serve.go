package plugin

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/dispatch"
)

// Serve makes this program a plugin for backend. It does not return: when the
// host closes the plugin or ends, it closes backend and exits.
func Serve(backend api.Backend) {
	s, err := newServer(backend)
	if err != nil {
		exit(err)
	}
	serve(s, s.close)
}

func serve(server pb.BackendServer, finish func() error) {
	if os.Getenv(handshake.MagicCookieKey) != handshake.MagicCookieValue {
		exit(fmt.Errorf("this is a Kiln plugin, which a host starts; try: kiln conform --plugin %q", os.Args[0]))
	}
	end := sync.OnceFunc(func() { exit(finish()) })
	go func() {
		// The host holds the other end, and writes nothing.
		_, _ = io.Copy(io.Discard, os.Stdin)
		end()
	}()
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         goplugin.PluginSet{serviceName: &service{server: server}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.StaticStreamWindowSize(flowWindow), grpc.StaticConnWindowSize(flowWindow))...)
		},
	})
	end()
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// server is the plugin's side of the protocol.
type server struct {
	pb.UnimplementedBackendServer
	dispatcher     *dispatch.Dispatcher
	stdout, stderr *os.File
	staging        []byte
	weights        sync.Map // of *keptWeight by number

	// life cancels the calls when the plugin ends, and each holds busy for reading.
	life context.Context
	end  context.CancelFunc
	busy sync.RWMutex
}

func newServer(backend api.Backend) (*server, error) {
	dispatcher, err := dispatch.New(backend)
	if err != nil {
		return nil, err
	}
	s := &server{dispatcher: dispatcher.WithoutFallback(), stdout: os.Stdout, stderr: os.Stderr}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

func (s *server) close() error {
	s.end()
	// A call that ignores its context must not keep the process from ending.
	idle := make(chan struct{})
	go func() {
		s.busy.Lock()
		close(idle)
	}()
	select {
	case <-idle:
		return s.dispatcher.Backend().Close()
	case <-time.After(farewell / 2):
		return nil
	}
}

func (s *server) Describe(_ context.Context, request *pb.DescribeRequest) (*pb.Description, error) {
	// go-plugin has sent these through gRPC, where a crash would lose their last lines.
	os.Stdout, os.Stderr = s.stdout, s.stderr
	description := describe(s.dispatcher.Backend())
	if request.GetStagingSize() > 0 {
		s.staging, _ = mapShared(stagingDescriptor, request.GetStagingSize()) // Chunks will do.
		description.MapsStaging = s.staging != nil
	}
	description.TakesDirectStreams = request.GetOffersDirectStreams() && acceptSockets(inletDescriptor, s.serveDirect)
	return description, nil
}

func (s *server) Forget(_ context.Context, request *pb.ForgetRequest) (*pb.ForgetReply, error) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	if kept, ok := s.weights.LoadAndDelete(request.GetWeight()); ok {
		kept.(*keptWeight).release()
	}
	return new(pb.ForgetReply), nil
}
