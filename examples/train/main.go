// Train fits a small convolutional network to pictures that it draws itself.
// Kiln has no autograd, so the network calls each backward operation in turn.
package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"

	"github.com/kiln/kiln/tensor"
)

const batchSize, testSize, stepsPerReport = 32, 500, 50

func main() {
	if err := run(context.Background(), os.Stdout, 400); err != nil {
		fmt.Fprintln(os.Stderr, "train:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, w io.Writer, steps int) error {
	s := tensor.NewScope(ctx)
	defer s.Close()
	random := rand.New(rand.NewPCG(1, 2))
	net := newNetwork(tensor.NewGenerator(1).In(s))
	// No step learns from these.
	pictures, labels := drawPictures(s, random, testSize)
	for step := 0; ; step++ {
		if step%stepsPerReport == 0 || step == steps {
			loss, accuracy, err := evaluate(s, net, pictures, labels)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "step %3d: loss %.3f, %.1f%% of unseen pictures right\n", step, loss, 100*accuracy)
		}
		if step == steps {
			return nil
		}
		if err := learn(s, net, random); err != nil {
			return err
		}
	}
}

// learn takes one step on a fresh batch. Closing its scope frees every tensor that it made.
func learn(parent *tensor.Scope, net *network, random *rand.Rand) error {
	s := parent.Child()
	defer s.Close()
	pictures, labels := drawPictures(s, random, batchSize)
	a := net.forward(pictures)
	_, grad := crossEntropy(a.logits, labels, batchSize)
	return net.backward(a, grad)
}

func evaluate(parent *tensor.Scope, net *network, pictures, labels *tensor.Tensor) (loss, accuracy float32, err error) {
	s := parent.Child()
	defer s.Close()
	logits := net.forward(s.Use(pictures)).logits
	mean, _ := crossEntropy(logits, s.Use(labels), testSize)
	if loss, err = tensor.Item[float32](mean); err != nil {
		return 0, 0, err
	}
	accuracy, err = tensor.Item[float32](logits.ArgMax(1).Eq(labels).Cast(tensor.F32).Mean())
	return loss, accuracy, err
}
