package plugin

import (
	"bufio"
	"os"

	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/proto"

	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

// directStream carries Serve's messages over a blocking socket. A call then wakes one thread
// each way. Through gRPC it passes four more goroutines, which may each wait for a busy CPU.
type directStream struct {
	socket *os.File
	reader *bufio.Reader
	writer *bufio.Writer
}

func newDirectStream(socket *os.File) directStream {
	return directStream{socket, bufio.NewReader(socket), bufio.NewWriter(socket)}
}

func (s directStream) write(message proto.Message) error {
	if _, err := protodelim.MarshalTo(s.writer, message); err != nil {
		return err
	}
	return s.writer.Flush()
}

// directHost is the host's end. It calls end when it can read no more.
type directHost struct {
	directStream
	end func()
}

func (s *directHost) Send(request *pb.Request) error { return s.write(request) }
func (s *directHost) CloseSend() error               { return closeWriting(s.socket) }

// Recv refuses a message above 4 MiB, as gRPC does.
func (s *directHost) Recv() (*pb.Reply, error) {
	reply := new(pb.Reply)
	if err := protodelim.UnmarshalFrom(s.reader, reply); err != nil {
		s.end()
		return nil, err
	}
	return reply, nil
}

// directPlugin is the plugin's end.
type directPlugin struct{ directStream }

func (s directPlugin) Send(reply *pb.Reply) error { return s.write(reply) }

func (s directPlugin) Recv() (*pb.Request, error) {
	request := new(pb.Request)
	return request, protodelim.UnmarshalFrom(s.reader, request)
}
