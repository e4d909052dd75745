package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// run takes a staged call to the plugin. The outputs change only if all went well.
func (p *process) run(ctx context.Context, s *staged) error {
	frame, release, err := p.frameFor(s.call)
	if err != nil {
		return err
	}
	if s.call.FrameStart != nil {
		s.overlay()
	}
	if err := s.copyIn(ctx, frame); err != nil {
		release()
		return err
	}
	if ctx.Done() == nil {
		err = p.exchange(ctx, s.call, frame)
	} else {
		// A cancelled caller leaves at once, but the frame is the plugin's until it answers.
		done := make(chan error)
		go func() {
			select {
			case done <- p.exchange(ctx, s.call, frame):
			case <-ctx.Done():
				release()
			}
		}()
		select {
		case err = <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer release()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return err
	case s.hasInvalidBools(frame):
		return p.fault(fmt.Errorf("answered %s with a bool that is neither 0 nor 1", s.call.GetOp()))
	}
	if s.call.GetKeep() == 0 {
		p.worked.Store(true)
	}
	return s.copyOut(frame)
}

func (p *process) frameFor(call *pb.Call) (frame []byte, release func(), err error) {
	size := int(call.GetFrameSize())
	if err := bufpool.CheckSize(size); err != nil {
		return nil, nil, err
	}
	if p.staging != nil && p.description.GetMapsStaging() {
		if frame, start := p.staging.take(size); frame != nil {
			call.FrameStart = new(uint64(start))
			return frame, func() { p.staging.giveBack(start) }, nil
		}
	}
	buffer := bufpool.Get(size)
	// The gaps between operands must not show the plugin what the buffer held before.
	clear(buffer.Bytes[:call.GetInputSize()])
	return buffer.Bytes, buffer.Release, nil
}

// exchange sends a call and waits for its result.
func (p *process) exchange(ctx context.Context, call *pb.Call, frame []byte) error {
	defer p.killAfterTimeout("answer " + call.GetOp()).Stop()
	workers.Rest()
	call.Id = p.lastCall.Add(1)
	var inputs, outputs []byte
	if call.FrameStart == nil {
		inputs, outputs = frame[:call.GetInputSize()], frame[call.GetInputSize():]
	}
	stream, home, err := p.takeStream()
	if err == nil {
		err = sendCall(stream, call, inputs)
	}
	if err != nil {
		return p.lost(err)
	}
	stopWatching := context.AfterFunc(ctx, func() { _ = stream.CloseSend() })
	result, err := p.receive(stream, call, outputs)
	if open := stopWatching(); err != nil {
		return err
	} else if open {
		home.push(stream)
	} else {
		_, _ = stream.Recv() // A stream is freed when its end has been read.
	}
	if cause := causes[result.GetStatus()]; cause != nil {
		return api.Errorf(cause, "%s (in plugin %s)", displayable(result.GetMessage()), displayable(p.description.GetName()))
	}
	return nil
}

func sendCall(stream hostStream, call *pb.Call, inputs []byte) error {
	if err := stream.Send(&pb.Request{Kind: &pb.Request_Call{Call: call}}); err != nil {
		return err
	}
	for chunk := range slices.Chunk(inputs, chunkSize) {
		if err := stream.Send(&pb.Request{Kind: &pb.Request_Chunk{Chunk: chunk}}); err != nil {
			return err
		}
	}
	return nil
}

// receive fills outputs from chunks, and returns a result that makes sense.
func (p *process) receive(stream hostStream, call *pb.Call, outputs []byte) (*pb.Result, error) {
	for {
		reply, err := stream.Recv()
		if err != nil {
			return nil, p.lost(err)
		}
		chunk, result := reply.GetChunk(), reply.GetResult()
		succeeded := result.GetStatus() == pb.Status_STATUS_OK
		switch {
		case len(chunk) > len(outputs):
			err = errors.New("more data than its outputs hold")
		case len(chunk) > 0:
			outputs = outputs[copy(outputs, chunk):]
			continue
		case result.GetId() != call.GetId():
			err = errors.New("no result, or that of another call")
		case !succeeded && causes[result.GetStatus()] == nil:
			err = fmt.Errorf("the unknown status %d", result.GetStatus())
		case succeeded && len(outputs) > 0:
			err = fmt.Errorf("%d bytes too few", len(outputs))
		default:
			return result, nil
		}
		return nil, p.fault(fmt.Errorf("answered %s with %w", call.GetOp(), err))
	}
}
