package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// child is go-plugin's runner. go-plugin's own would share the host's standard input,
// outlive the host, and trust the greeting: one with a certificate panics a host without TLS.
type child struct {
	command   *exec.Cmd
	mutualTLS bool
	socketDir string
	greeting  greeting
	// lifeline is the plugin's standard input. The plugin exits when it closes.
	lifeline io.Closer
	// exited is closed once the process is gone, or has failed to start.
	exited chan struct{}
}

// outputDelay is how long a dead plugin's helpers may keep its output open.
const outputDelay = 200 * time.Millisecond

// newChild returns a process that is killed when life ends.
func newChild(life context.Context, config *Config, output *transcript) *child {
	c := &child{
		command:  exec.CommandContext(life, config.Path, config.Args...),
		greeting: greeting{complete: make(chan struct{}), rest: output}, exited: make(chan struct{}),
	}
	c.command.Env, c.command.SysProcAttr = environment(config), childAttributes()
	c.command.Stdout, c.command.Stderr, c.command.WaitDelay = &c.greeting, output, outputDelay
	return c
}

// Start runs the program and waits for its greeting.
func (c *child) Start(context.Context) (err error) {
	if c.lifeline, err = c.command.StdinPipe(); err != nil {
		return err
	}
	started := make(chan error)
	go c.attend(started)
	if err := <-started; err != nil {
		return fmt.Errorf("cannot run: %w", err)
	}
	select {
	case <-c.greeting.complete:
	case <-c.exited:
	}
	if len(c.greeting.line) == 0 && c.hasExited() {
		return fmt.Errorf("is no Kiln plugin, or failed to start: it ended with %v before its handshake", c.command.ProcessState)
	}
	return c.checkGreeting(strings.TrimSpace(string(c.greeting.line)))
}

// attend keeps its thread while the process lives, since Linux would kill the process with it.
func (c *child) attend(started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(c.exited)
	err := c.command.Start()
	if started <- err; err == nil {
		_ = c.command.Wait() // ProcessState tells all.
		killHelpers(c.command.Process.Pid)
	}
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// checkGreeting reads "1|VERSION|NETWORK|ADDRESS|grpc|CERTIFICATE".
func (c *child) checkGreeting(line string) error {
	fields := strings.Split(line, "|")
	if len(fields) < 5 || fields[0] != "1" || fields[4] != "grpc" {
		return fmt.Errorf("is no Kiln plugin: its first line, %.200q, is no handshake", line)
	}
	if fields[1] != strconv.Itoa(protocolVersion) {
		return fmt.Errorf("speaks protocol version %.20q, and this program speaks version %d", fields[1], protocolVersion)
	}
	if hasCertificate := len(fields) > 5 && fields[5] != ""; hasCertificate && !c.mutualTLS {
		return errors.New("sent a certificate that was not asked for")
	} else if !hasCertificate && c.mutualTLS {
		return errors.New("sent no certificate in answer to PLUGIN_CLIENT_CERT")
	}
	network, address := fields[2], fields[3]
	endpoint, _ := netip.ParseAddrPort(address)
	if network == "unix" && filepath.Dir(address) == filepath.Clean(c.socketDir) ||
		network == "tcp" && c.mutualTLS && endpoint.Addr().IsLoopback() {
		return nil
	}
	return fmt.Errorf("listens at %.200q, and must use a socket in PLUGIN_UNIX_SOCKET_DIR, or loopback with TLS", address)
}

// Stdout gives go-plugin the greeting that Start has checked.
func (c *child) Stdout() io.ReadCloser {
	return io.NopCloser(strings.NewReader(string(c.greeting.line)))
}

func (*child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }
func (*child) Diagnose(context.Context) string { return "" }
func (c *child) Name() string                  { return c.command.Path }
func (c *child) ID() string                    { return c.command.Path }

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Kill(context.Context) error {
	if c.command.Process == nil {
		return nil
	}
	return c.command.Process.Kill()
}

func (*child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (*child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
