package peer

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Patience is long enough for any answer, even one that needs a download.
const Patience = 5 * time.Minute

// ErrSlow is the error of a process that was ended for not answering in time.
var ErrSlow = errors.New("too slow")

// Program is a contestant and its command line.
type Program struct {
	Name    string
	Command []string
}

// Installed reports whether the program's executable exists.
func (p Program) Installed() bool {
	_, err := exec.LookPath(p.Command[0])
	return err == nil
}

// Process is a running program. It is stopped between requests, since idle workers spin.
type Process struct {
	// Greeting is its answer to hello.
	Greeting Answer

	command *exec.Cmd
	in      io.Writer
	out     *bufio.Reader
	log     strings.Builder
}

// Start runs the program and greets it. It ends with ctx, or at [Process.Close].
func (p Program) Start(ctx context.Context, threads int) (*Process, error) {
	process := &Process{command: exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)}
	command := process.command
	command.Env, command.Stderr, command.WaitDelay = environment(threads), &process.log, time.Second
	isolate(command)
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	process.in, process.out = in, bufio.NewReader(out)
	if process.Greeting, err = process.Ask(Request{Do: Hello}, Patience); err != nil {
		process.Close()
		return nil, err
	}
	return process, nil
}

func environment(threads int) []string {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OPENBLAS_CORETYPE=") || strings.HasPrefix(variable, "OPENBLAS_L2_SIZE=")
	})
	for _, name := range []string{"KILN_BENCH_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS", "GOMAXPROCS"} {
		variables = append(variables, fmt.Sprint(name, "=", threads))
	}
	return variables
}

// Ask makes a request. If the process breaks the protocol, or takes longer than patience, it is closed.
func (p *Process) Ask(request Request, patience time.Duration) (Answer, error) {
	setPaused(p.command.Process, false)
	defer setPaused(p.command.Process, true)
	alarm := time.AfterFunc(patience, p.kill)
	answer, err := p.exchange(request)
	switch inTime := alarm.Stop(); {
	case !inTime:
		p.Close()
		return Answer{}, fmt.Errorf("%w: no answer to %s in %v", ErrSlow, request.Do, patience)
	case err != nil:
		p.Close()
		const logTail = 400
		log := strings.TrimSpace(p.log.String())
		return Answer{}, fmt.Errorf("no answer to %s: %w (%v) %s", request.Do, err, p.command.ProcessState, log[max(len(log)-logTail, 0):])
	case answer.Error != "":
		return Answer{}, errors.New(answer.Error)
	}
	return answer, nil
}

func (p *Process) exchange(request Request) (answer Answer, err error) {
	if err := json.NewEncoder(p.in).Encode(request); err != nil {
		return answer, err
	}
	line, err := p.out.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &answer)
	}
	return answer, err
}

// PeakBytes returns the most resident memory so far, or 0 without Linux's /proc.
// The peak that wait reports is no use, since it starts at the parent's.
func (p *Process) PeakBytes() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(peak, &bytes)
	return bytes << 10
}

// Closed reports whether the process has ended.
func (p *Process) Closed() bool { return p.command.ProcessState != nil }

// Close ends the process.
func (p *Process) Close() {
	p.kill()
	_ = p.command.Wait() // it was killed
}

func (p *Process) kill() { _ = p.command.Process.Kill() } // it may have ended already
