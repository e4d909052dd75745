package peer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
)

// Library is the side of the protocol that does the work.
type Library struct {
	Version, Notes string
	// Load prepares a row. Its error matches errors.ErrUnsupported if the library lacks the operation.
	Load func(*Request) (*Job, error)
}

// Job is a loaded row.
type Job struct {
	// Results and Data are what its first call gave.
	Results []Tensor
	Data    [][]byte
	// LoadTime is how long a model took to read and prepare.
	LoadTime time.Duration
	Repeat   func(calls int) (time.Duration, error)
	Close    func()
}

// Serve answers requests until in ends.
func (l Library) Serve(in io.Reader, out io.Writer) error {
	s := server{Library: l}
	for requests := json.NewDecoder(in); ; {
		var request Request
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer, err := s.answer(&request)
		if errors.Is(err, errors.ErrUnsupported) {
			answer = Answer{Lacks: err.Error()}
		} else if err != nil {
			answer = Answer{Error: err.Error()}
		}
		if err := json.NewEncoder(out).Encode(answer); err != nil {
			return err
		}
	}
}

type server struct {
	Library
	job *Job
}

func (s *server) answer(request *Request) (Answer, error) {
	switch {
	case request.Do == Hello:
		return Answer{Version: s.Version, Notes: s.Notes}, nil
	case request.Do == Load:
		return s.load(request)
	case request.Do == Time && s.job != nil:
		if _, err := s.job.Repeat(request.WarmUp); err != nil {
			return Answer{}, err
		}
		elapsed, err := s.job.Repeat(request.Calls)
		return Answer{NS: float64(elapsed)}, err
	}
	return Answer{}, fmt.Errorf("cannot do %q now", request.Do)
}

func (s *server) load(request *Request) (_ Answer, err error) {
	if s.job != nil {
		s.job.Close()
	}
	if s.job, err = s.Load(request); err != nil {
		return Answer{}, err
	}
	for i, data := range s.job.Data {
		err = errors.Join(err, os.WriteFile(request.ResultFile(i), data, 0o600))
	}
	s.job.Data = nil
	return Answer{Results: s.job.Results, LoadNS: float64(s.job.LoadTime)}, err
}
