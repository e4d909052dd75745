package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/kiln/kiln/api"
	pb "github.com/kiln/kiln/backends/plugin/pluginpb"
)

const (
	protocolVersion = 1
	// stagingDescriptor is the first after the standard streams.
	stagingDescriptor = 3
	// inletDescriptor is where a plugin receives direct streams.
	inletDescriptor = 4
	// chunkSize is well below the 4 MiB that a gRPC server takes by default.
	chunkSize = 1 << 20
	// flowWindow is fixed, since gRPC would otherwise send a ping with each call to size it.
	flowWindow = 8 * chunkSize
	// operandAlignment is a cache line.
	operandAlignment = 64
	serviceName      = "backend"
)

var handshake = goplugin.HandshakeConfig{
	ProtocolVersion: protocolVersion, MagicCookieKey: "KILN_PLUGIN", MagicCookieValue: "backend",
}

// hostStream and pluginStream are the ends of a stream of Serve, whether gRPC's or a direct one.
type (
	hostStream interface {
		Send(*pb.Request) error
		Recv() (*pb.Reply, error)
		CloseSend() error
	}
	pluginStream interface {
		Send(*pb.Reply) error
		Recv() (*pb.Request, error)
	}
)

// service joins the protocol to go-plugin. The host's has no server.
type service struct {
	goplugin.NetRPCUnsupportedPlugin
	server pb.BackendServer
}

func (s *service) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	pb.RegisterBackendServer(server, s.server)
	return nil
}

func (*service) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return pb.NewBackendClient(conn), nil
}

var errFailed = errors.New("failed")

// causes holds what each status other than success matches under errors.Is.
var causes = map[pb.Status]error{
	pb.Status_STATUS_DECLINED:           api.ErrUnsupported,
	pb.Status_STATUS_FAILED:             errFailed,
	pb.Status_STATUS_INDEX_OUT_OF_RANGE: api.ErrIndex,
	pb.Status_STATUS_DIVISION_BY_ZERO:   api.ErrDivideByZero,
	pb.Status_STATUS_WRONG_ARGUMENT:     api.ErrArgument,
	pb.Status_STATUS_TOO_LARGE:          api.ErrTooLarge,
}

func resultOf(id uint64, err error) *pb.Result {
	if err == nil {
		return &pb.Result{Id: id, Status: pb.Status_STATUS_OK}
	}
	// Protocol buffers refuse other text.
	result := &pb.Result{Id: id, Status: pb.Status_STATUS_FAILED, Message: strings.ToValidUTF8(err.Error(), "?")}
	for status, cause := range causes {
		if errors.Is(err, cause) {
			result.Status = status
		}
	}
	return result
}

// operandOf describes a view whose Data is a part of a frame from start on.
func operandOf(v *api.View, start, size int) *pb.Operand {
	if !v.Present() {
		return &pb.Operand{}
	}
	operand := &pb.Operand{
		Dtype: v.DType.String(), Shape: convert[int64](v.Shape), Strides: convert[int64](v.Strides),
		Start: uint64(start), Size: uint64(size),
	}
	if q := v.Quant; q != nil {
		operand.Quantized = &pb.Quantized{Scheme: q.Scheme.String(), Shape: convert[int64](q.Shape), Offset: int64(v.Offset)}
	}
	return operand
}

// viewOf returns the view that an operand describes, once it is sure to lie within the frame.
func viewOf(operand *pb.Operand, frame []byte) (v api.View, err error) {
	if operand.GetDtype() == "" {
		return v, nil
	}
	if v.DType, err = api.ParseDType(operand.GetDtype()); err != nil {
		return v, err
	}
	start, size := operand.GetStart(), operand.GetSize()
	if start%operandAlignment != 0 || start > uint64(len(frame)) || size > uint64(len(frame))-start {
		return v, fmt.Errorf("an operand of %d bytes cannot start at %d in a frame of %d", size, start, len(frame))
	}
	v.Data = frame[start : start+size : start+size]
	v.Shape, v.Strides = convert[int](operand.GetShape()), convert[int](operand.GetStrides())
	q := operand.GetQuantized()
	if q == nil {
		return v, v.Check(len(v.Data) / v.DType.Size())
	}
	v.Offset, v.Quant = int(q.GetOffset()), &api.Quantized{Shape: convert[int](q.GetShape())}
	if v.Quant.Scheme, err = api.ParseScheme(q.GetScheme()); err != nil {
		return v, err
	}
	if err := v.Quant.Check(); err != nil {
		return v, err
	}
	if len(v.Data) < v.Quant.ByteSize() {
		return v, fmt.Errorf("%d bytes are too few for %v in %v", size, api.FormatShape(v.Quant.Shape), v.Quant.Scheme)
	}
	return v, v.Check(v.Quant.Len())
}

func convert[To, From int | int64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}
