package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
)

// serveCommand is Kiln as a peer. The harness starts it as a child, so that it is
// treated like the others and its heap holds nothing else.
func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve BACKEND DISPOSAL", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(command *cobra.Command, args []string) error {
			if err := dispatch.Configure(dispatch.Config{Backend: args[0], Threads: runtime.GOMAXPROCS(0)}); err != nil {
				return err
			}
			kiln := peer.Library{Version: runtime.Version(), Notes: "results " + args[1], Load: func(request *peer.Request) (*peer.Job, error) {
				return loadRow(command.Context(), request, conformance.Disposal(args[1]))
			}}
			return kiln.Serve(command.InOrStdin(), command.OutOrStdout())
		},
	}
}

func loadRow(ctx context.Context, request *peer.Request, disposal conformance.Disposal) (*peer.Job, error) {
	row, err := conformance.ParseRow(request.Row)
	if err != nil {
		return nil, err
	}
	if request.Op == peer.ModelOp {
		return loadModel(ctx, request.Attrs, row)
	}
	w, err := conformance.NewWorkload(row)
	if errors.Is(err, api.ErrUnsupported) {
		return nil, fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
	} else if err != nil {
		return nil, err
	}
	job := &peer.Job{Close: w.Close, Repeat: func(calls int) (time.Duration, error) { return w.Repeat(calls, disposal) }}
	for _, result := range w.Run() {
		data, err := result.Bytes()
		if err != nil {
			w.Close()
			return nil, err
		}
		job.Results = append(job.Results, peer.Tensor{DType: result.DType(), Shape: append([]int{}, result.Shape()...)})
		job.Data = append(job.Data, slices.Clone(data))
		result.Release()
	}
	runtime.GC() // earlier garbage is not this row's
	return job, nil
}
