package plugin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
	"github.com/kiln/kiln/dispatch"
	"github.com/kiln/kiln/internal/bufpool"
	"github.com/kiln/kiln/internal/workers"
)

// Serve reads on while a call runs, since the end of the stream cancels it.
func (s *server) Serve(stream pb.Backend_ServeServer) error {
	ctx, cancel := context.WithCancel(s.life)
	jobs := make(chan func())
	var worker sync.WaitGroup
	worker.Go(func() {
		for job := range jobs {
			job()
		}
	})
	defer worker.Wait()
	defer close(jobs)
	defer cancel()
	for {
		request, err := stream.Recv()
		if err != nil {
			return nil // Whatever ended the stream, the host knows of it.
		}
		call := request.GetCall()
		frame, release, err := s.receiveFrame(stream, call)
		if err != nil {
			return err
		}
		jobs <- func() {
			defer release()
			answer(stream, call, frame, s.run(ctx, call, frame))
		}
	}
}

// serveDirect is Serve for a direct stream. Each call runs on the thread that read it.
func (s *server) serveDirect(socket *os.File) {
	defer hangUp(socket)
	ctx, cancel := context.WithCancel(s.life)
	go func() {
		defer cancel()
		awaitHangUp(socket)
	}()
	stream := directPlugin{newDirectStream(socket)}
	for {
		request, err := stream.Recv()
		if err != nil {
			return
		}
		call := request.GetCall()
		frame, release, err := s.receiveFrame(stream, call)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return
		}
		answer(stream, call, frame, s.run(ctx, call, frame))
		release()
	}
}

func (s *server) receiveFrame(stream pluginStream, call *pb.Call) (frame []byte, release func(), err error) {
	if call == nil || call.GetInputSize() > call.GetFrameSize() || call.GetFrameSize() > math.MaxInt {
		return nil, nil, errors.New("the host sent no valid call")
	}
	start, size := call.GetFrameStart(), call.GetFrameSize()
	if call.FrameStart != nil {
		if start > uint64(len(s.staging)) || size > uint64(len(s.staging))-start {
			return nil, nil, errors.New("the frame is outside the staging area")
		}
		return s.staging[start : start+size], func() {}, nil
	}
	if err := bufpool.CheckSize(int(size)); err != nil {
		return nil, nil, err
	}
	buffer := bufpool.Get(int(size))
	for missing := buffer.Bytes[:call.GetInputSize()]; len(missing) > 0; {
		request, err := stream.Recv()
		if err != nil || len(request.GetChunk()) == 0 || len(request.GetChunk()) > len(missing) {
			buffer.Release()
			return nil, nil, errors.Join(errors.New("the host's chunks do not fill the inputs"), err)
		}
		missing = missing[copy(missing, request.GetChunk()):]
	}
	return buffer.Bytes, buffer.Release, nil
}

// answer leaves a broken stream for Serve to find.
func answer(stream pluginStream, call *pb.Call, frame []byte, outcome error) {
	workers.Rest()
	if outcome == nil && call.FrameStart == nil {
		for chunk := range slices.Chunk(frame[call.GetInputSize():], chunkSize) {
			if stream.Send(&pb.Reply{Kind: &pb.Reply_Chunk{Chunk: chunk}}) != nil {
				return
			}
		}
	}
	_ = stream.Send(&pb.Reply{Kind: &pb.Reply_Result{Result: resultOf(call.GetId(), outcome)}})
}

func (s *server) run(ctx context.Context, call *pb.Call, frame []byte) (err error) {
	s.busy.RLock()
	defer s.busy.RUnlock()
	c := &api.Call{Context: ctx, Threads: int(call.GetThreads()), In: make([]api.View, len(call.GetInputs()))}
	if c.Op, err = api.ParseOp(call.GetOp()); err != nil {
		return err
	}
	for i, operand := range call.GetInputs() {
		if operand.GetWeight() == 0 {
			c.In[i], err = viewOf(operand, frame)
		} else if kept := s.borrow(operand.GetWeight()); kept != nil {
			defer kept.users.RUnlock()
			c.In[i] = kept.view
		} else {
			err = fmt.Errorf("there is no weight %d", operand.GetWeight())
		}
		if err != nil {
			return err
		}
	}
	if call.GetKeep() != 0 {
		return s.keep(call.GetKeep(), c)
	}
	// A later host may know more optional inputs, which are then absent.
	for len(c.In) > 0 && !c.In[len(c.In)-1].Present() {
		c.In = c.In[:len(c.In)-1]
	}
	if text := call.GetAttributes(); text != "" {
		if err := c.Attrs.UnmarshalJSON([]byte(text)); err != nil {
			return err
		}
	}
	if err := c.Plan(); err != nil {
		return err
	}
	return s.compute(c, call.GetOutputs(), frame)
}

// compute runs a planned call into the host's outputs. A backend takes only the strides
// that Plan chose, so where the host wants others the result is copied.
func (s *server) compute(c *api.Call, operands []*pb.Operand, frame []byte) error {
	if len(operands) != len(c.Out) {
		return fmt.Errorf("%v has %d results, not %d", c, len(c.Out), len(operands))
	}
	copies := map[*api.View]*api.View{}
	for i, operand := range operands {
		wanted, err := viewOf(operand, frame)
		if err != nil {
			return err
		}
		out := &c.Out[i]
		if wanted.DType != out.DType || !slices.Equal(wanted.Shape, out.Shape) || wanted.Quant != nil {
			return fmt.Errorf("%v gives %v, not %v", c, out, &wanted)
		}
		if out.Data = wanted.Data; !sameOrder(&wanted.Layout, &out.Layout) || len(out.Data) < out.Len()*out.DType.Size() {
			buffer := bufpool.Get(out.Len() * out.DType.Size())
			defer buffer.Release()
			out.Data, copies[&wanted] = buffer.Bytes, out
		}
	}
	if err := s.dispatcher.Run(c); err != nil {
		return err
	}
	for wanted, out := range copies {
		if err := dispatch.Copy(c.Context, c.Threads, wanted, out); err != nil {
			return err
		}
	}
	return nil
}

func sameOrder(a, b *api.Layout) bool {
	for axis, size := range a.Shape {
		if size > 1 && a.Strides[axis] != b.Strides[axis] {
			return false
		}
	}
	return true
}
