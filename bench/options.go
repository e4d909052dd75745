package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kiln/kiln/bench/machine"
	"github.com/kiln/kiln/bench/measure"
	"github.com/kiln/kiln/bench/peer"
	"github.com/kiln/kiln/bench/report"
	"github.com/kiln/kiln/conformance"
	"github.com/kiln/kiln/dispatch"
)

// longRun is a run that is worth measuring the limits again after.
const longRun = 30 * time.Second

type options struct {
	catalogue           []peer.Program
	pattern             string
	cases, peers        []string
	config              dispatch.Config
	each, patience      time.Duration
	jitter              uint64
	from, toJSON, toSVG string
}

func addOptions(command *cobra.Command, dir string) *options {
	o, flags := &options{catalogue: peer.Catalogue(dir)}, command.Flags()
	var names []string
	for _, program := range o.catalogue {
		names = append(names, program.Name)
	}
	flags.StringVar(&o.pattern, "run", "", "time only the rows whose names match this `REGEXP`")
	flags.StringArrayVar(&o.cases, "cases", nil, "time the rows of this `FILE` instead of the built-in ones")
	flags.StringSliceVar(&o.peers, "peers", names, "the `NAMES` of the peers, or none")
	flags.StringVar(&o.config.Backend, "backend", "", "time the backend with this `NAME` instead of the chosen one")
	flags.IntVar(&o.config.Threads, "threads", 0, "threads for every contestant (default: as many as Kiln takes)")
	flags.DurationVar(&o.each, "time", 60*time.Millisecond, "how long to time each contestant on each row")
	flags.DurationVar(&o.patience, "patience", 10*time.Second, "how long a peer may take over an operation's first call before it is dropped from the row")
	flags.Uint64Var(&o.jitter, "jitter", 0, "perturb the rows' sizes from this `SEED`, unless it is 0")
	flags.StringVar(&o.toJSON, "json", "", "also write the report to this `FILE`")
	flags.StringVar(&o.toSVG, "svg", "", "also write the chart to this `FILE`")
	flags.StringVar(&o.from, "from", "", "time nothing, and read the report that --json wrote to this `FILE`")
	return o
}

// report times the rows or reads their figures, and writes the files that were asked for.
func (o *options) report(command *cobra.Command) (r *report.Report, err error) {
	if o.from != "" {
		r, err = report.Read(o.from)
	} else {
		r, err = o.run(command)
	}
	if err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(r, "", " ")
	if err == nil && o.toJSON != "" {
		err = os.WriteFile(o.toJSON, append(text, '\n'), 0o644)
	}
	if err == nil && o.toSVG != "" {
		err = os.WriteFile(o.toSVG, []byte(r.Chart()), 0o644)
	}
	if err != nil {
		fmt.Fprint(command.OutOrStdout(), r.Text()) // the run is not lost
	}
	return r, err
}

func (o *options) run(command *cobra.Command) (*report.Report, error) {
	if o.each <= 0 || o.patience <= 0 {
		return nil, fmt.Errorf("--time is %v and --patience %v, but both must be positive", o.each, o.patience)
	}
	rows, rowsErr := o.rows()
	peers, peersErr := o.chosenPeers()
	self, selfErr := os.Executable()
	configErr := dispatch.Configure(o.config)
	settings, settingsErr := dispatch.Inspect()
	if err := cmp.Or(rowsErr, peersErr, selfErr, configErr, settingsErr); err != nil {
		return nil, err
	}
	r := &report.Report{
		Command: commandLine(os.Args[1:]), Date: time.Now().Format(time.DateOnly),
		Platform: settings.Platform, Backend: settings.Backend, Threads: settings.Threads,
	}
	limits, err := machine.Measure(settings.Threads)
	if err != nil {
		fmt.Fprintln(command.ErrOrStderr(), "no share of the limit:", err)
	}
	kiln := func(name string, disposal conformance.Disposal) peer.Program {
		return peer.Program{Name: name, Command: []string{self, "serve", settings.Backend, string(disposal)}}
	}
	contest := measure.Contest{
		Programs: append([]peer.Program{kiln(peer.Kiln, conformance.Released), kiln(peer.KilnCollected, conformance.Collected)}, peers...),
		Each:     o.each, Patience: o.patience, FetchModel: fetchModel, Progress: command.ErrOrStderr(),
	}
	start := time.Now()
	if err := contest.Run(command.Context(), rows, r); err != nil {
		if len(r.Rows) == 0 {
			return nil, err
		}
		r.Stopped = err.Error()
	}
	if limits != nil {
		if time.Since(start) > longRun {
			if again, err := machine.Measure(settings.Threads); err == nil {
				limits.Raise(again)
			}
		}
		r.SetLimits(limits)
	}
	return r, nil
}

func (o *options) rows() ([]*conformance.Case, error) {
	pattern, err := regexp.Compile(o.pattern)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	var rows []*conformance.Case
	add := func(more []*conformance.Case, failure error) { rows, err = append(rows, more...), cmp.Or(err, failure) }
	for _, path := range o.cases {
		add(conformance.ReadRows(path))
	}
	if len(o.cases) == 0 {
		add(conformance.BuiltinRows())
		add(modelRows())
	}
	rows = slices.DeleteFunc(rows, func(row *conformance.Case) bool { return !pattern.MatchString(row.Name) })
	if len(rows) == 0 {
		return nil, cmp.Or(err, errors.New("no row matches"))
	}
	if o.jitter != 0 {
		for i, row := range rows {
			rows[i] = measure.Jitter(row, o.jitter)
		}
	}
	return rows, err
}

func (o *options) chosenPeers() ([]peer.Program, error) {
	for _, name := range o.peers {
		if name != "none" && !slices.ContainsFunc(o.catalogue, func(p peer.Program) bool { return p.Name == name }) {
			return nil, fmt.Errorf("there is no peer named %q; --help lists them", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(o.catalogue), func(p peer.Program) bool { return !slices.Contains(o.peers, p.Name) }), nil
}

var plainWord = regexp.MustCompile(`^[\w,./=-]+$`)

// commandLine spells the run for a shell, without the names of its output files.
func commandLine(args []string) string {
	words := []string{"go run ./bench"}
	for i := 0; i < len(args); i++ {
		switch flag, _, joined := strings.Cut(args[i], "="); {
		case flag == "--json" || flag == "--svg":
			if !joined {
				i++
			}
		case plainWord.MatchString(args[i]):
			words = append(words, args[i])
		default:
			words = append(words, "'"+strings.ReplaceAll(args[i], "'", `'\''`)+"'")
		}
	}
	return strings.Join(words, " ")
}
