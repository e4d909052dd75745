package plugin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

const (
	// lastWords is how long a plugin whose connection broke has to end by itself, and show why.
	lastWords = 500 * time.Millisecond
	// farewell is how long a plugin has to exit when it is closed.
	farewell = 2 * time.Second
)

// transport says how a plugin is reached.
type transport struct{ mutualTLS, sharedMemory, direct bool }

// go-plugin uses TCP on Windows.
var platformTransport = transport{mutualTLS: runtime.GOOS == "windows", sharedMemory: true, direct: true}

var errClosed = errors.New("was closed")

// process is one run of a plugin.
type process struct {
	config      *Config
	child       *child
	host        *goplugin.Client
	client      pb.BackendClient
	description *pb.Description
	output      transcript
	// staging is nil without shared memory.
	staging *staging

	// life ends with the process, and its cause says why. kill ends it.
	life context.Context
	kill context.CancelCauseFunc
	// gone is closed when all that the process held is freed.
	gone chan struct{}

	lastCall atomic.Uint64
	// worked is set once an operation has succeeded.
	worked atomic.Bool

	// inlet takes direct streams to the plugin, or is nil. directStreams counts those that are open.
	inlet                *os.File
	directStreams        atomic.Int32
	idleDirect, idleGRPC idleStreams
}

// start runs a plugin and asks what it can do. It is killed when ctx ends.
func start(ctx context.Context, config *Config, via transport) (*process, error) {
	p := &process{config: config, gone: make(chan struct{})}
	p.life, p.kill = context.WithCancelCause(ctx)
	p.child = newChild(p.life, config, &p.output)
	p.child.mutualTLS = via.mutualTLS
	request := new(pb.DescribeRequest)
	var stagingFile, pluginsInlet *os.File
	if via.sharedMemory {
		// Without it, data goes in chunks.
		if memory, err := newSharedMemory(stagingSize); err == nil {
			p.staging, request.StagingSize, stagingFile = newStaging(memory), stagingSize, memory.file
		}
	}
	if via.direct {
		// Without them, calls go through gRPC.
		if near, far, err := socketPair(); err == nil {
			defer far.Close()
			p.inlet, request.OffersDirectStreams, pluginsInlet = near, true, far
			context.AfterFunc(p.life, func() { hangUp(near) })
		}
	}
	if stagingFile != nil || pluginsInlet != nil {
		p.child.command.ExtraFiles = []*os.File{stagingFile, pluginsInlet}
	}
	p.host = goplugin.NewClient(p.hostConfig())

	deadline := p.killAfterTimeout("start")
	err := p.connect(request)
	deadline.Stop()
	if err != nil {
		p.kill(err)
	}
	go p.reap()
	if err != nil {
		return nil, p.fault(err)
	}
	return p, nil
}

func (p *process) hostConfig() *goplugin.ClientConfig {
	return &goplugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          goplugin.PluginSet{serviceName: new(service)},
		AllowedProtocols: []goplugin.Protocol{goplugin.ProtocolGRPC},
		AutoMTLS:         p.child.mutualTLS,
		SkipHostEnv:      true,
		UnixSocketConfig: &goplugin.UnixSocketConfig{TempDir: socketParent()},
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       &p.output,
		SyncStderr:       &p.output,
		// The socket's name is gone once it is connected, so the connection must last.
		GRPCDialOptions: []grpc.DialOption{grpc.WithIdleTimeout(0), grpc.WithStaticStreamWindowSize(flowWindow), grpc.WithStaticConnWindowSize(flowWindow)},
		// With a runner, go-plugin makes a directory for the socket that only this user can enter.
		RunnerFunc: func(_ hclog.Logger, spec *exec.Cmd, socketDir string) (runner.Runner, error) {
			p.child.socketDir, p.child.command.Env = socketDir, append(p.child.command.Env, spec.Env...)
			return p.child, nil
		},
	}
}

func (p *process) connect(request *pb.DescribeRequest) error {
	if err := verify(p.config); err != nil {
		return err
	}
	// A host that is killed later then leaves no file.
	defer func() { _ = os.RemoveAll(p.child.socketDir) }()
	protocol, err := p.host.Client()
	if err != nil {
		return err
	}
	client, err := protocol.Dispense(serviceName)
	if err != nil {
		return err
	}
	p.client = client.(pb.BackendClient)
	if p.description, err = p.client.Describe(p.life, request); err != nil {
		return fmt.Errorf("did not describe itself: %s", displayable(err.Error()))
	}
	if p.description.GetName() == "" {
		return errors.New("described itself without a name")
	}
	return nil
}

// reap frees what the process holds when it has ended.
func (p *process) reap() {
	defer close(p.gone)
	if p.child.command.Process != nil {
		<-p.child.exited
		p.kill(fmt.Errorf("ended with %v", p.child.command.ProcessState))
	}
	// Kill has no deadline, but there is no longer a process to wait for.
	p.host.Kill()
	if p.staging != nil {
		p.staging.close()
	}
}

func (p *process) killAfterTimeout(task string) *time.Timer {
	return time.AfterFunc(p.config.Timeout, func() {
		p.kill(fmt.Errorf("did not %s within its timeout of %v, and was killed", task, p.config.Timeout))
	})
}

// fault kills the process, and says what went wrong with it first.
func (p *process) fault(cause error) error {
	p.kill(cause)
	<-p.gone
	output := p.output.String()
	if output != "" {
		output = "; it printed:" + output
	}
	return api.Errorf(ErrFault, "plugin %q %v%s", p.config.Path, context.Cause(p.life), output)
}

// lost is fault for a broken stream, which usually means that the process is ending.
func (p *process) lost(cause error) error {
	p.awaitEnd(lastWords)
	return p.fault(fmt.Errorf("broke off a call: %s", displayable(cause.Error())))
}

func (p *process) close() {
	_ = p.child.lifeline.Close() // It is closed already if the process has ended.
	p.awaitEnd(farewell)
	p.kill(errClosed)
	<-p.gone
}

func (p *process) awaitEnd(limit time.Duration) {
	select {
	case <-p.life.Done():
	case <-time.After(limit):
	}
}
