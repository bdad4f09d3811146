package spark

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/spark-connect-go/spark/client/channel"
	"github.com/apache/spark-connect-go/spark/sql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/statesql"
)

// A session runs SQL on a cluster. It is its own channel builder, because the client's neither lifts
// gRPC's limit on a message nor tells the session's id, which cancelling a job needs.
type session struct {
	*channel.BaseBuilder
	connection
	spark sql.SparkSession
	conn  *grpc.ClientConn
	id    atomic.Value
}

const (
	connectTimeout = 20 * time.Second
	// farewellTimeout bounds the calls made while stopping, so that Ctrl-C stays quick.
	farewellTimeout = 1500 * time.Millisecond
)

var speedSettings = map[string]string{
	// The JVM never optimises a method of more than 8,000 bytes. Spark then compiles the same work in small pieces.
	"spark.sql.codegen.hugeMethodLimit": "8000",
	// The quicker of a GROUP BY's two hash tables takes 2^this keys, and by default too few for a network's counts.
	"spark.sql.codegen.aggregate.fastHashMap.capacityBit": "19",
}

func connect(ctx context.Context, url string) (*session, error) {
	c, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	builder, err := channel.NewBuilder(c.server)
	if err != nil {
		return nil, fault.Input("the Spark URL: %w", err)
	}
	s := &session{BaseBuilder: builder, connection: c}
	if s.spark, err = sql.NewSessionBuilder().WithChannelBuilder(s).Build(ctx); err != nil {
		return nil, fmt.Errorf("no Spark Connect server answers at %s", s.address())
	}
	// Substitution would read ${...} in a column's name as a variable.
	for _, setting := range [][2]string{{"spark.sql.variable.substitute", "false"}, {"spark.sql.session.timeZone", "UTC"}} {
		if err := s.spark.Config().Set(ctx, setting[0], setting[1]); err != nil {
			failure := fmt.Errorf("starting a Spark session at %s: %s", s.address(), s.hide(err.Error()))
			return nil, errors.Join(failure, ctx.Err(), s.conn.Close())
		}
	}
	for name, value := range speedSettings {
		_ = s.spark.Config().Set(ctx, name, value) // they change no result, and a managed cluster may refuse them
	}
	return s, nil
}

func (s *session) address() string { return net.JoinHostPort(s.Host(), strconv.Itoa(s.Port())) }

// Build implements channel.Builder. It waits for the connection, since the client would retry a wrong
// address for ten minutes.
func (s *session) Build(ctx context.Context) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if s.useTLS {
		transport = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	conn, err := grpc.NewClient("passthrough:///"+s.address(), grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)), grpc.WithUnaryInterceptor(s.noteID))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if state == connectivity.TransientFailure || !conn.WaitForStateChange(ctx, state) {
			return nil, errors.Join(errors.New("cannot connect"), conn.Close())
		}
	}
	s.conn = conn
	return conn, nil
}

// Headers implements channel.Builder.
func (s *session) Headers() map[string]string {
	headers := maps.Clone(s.headers)
	if s.token != "" {
		headers["authorization"] = "Bearer " + s.token
	}
	return headers
}

// User implements channel.Builder.
func (s *session) User() string { return cmp.Or(s.user, s.BaseBuilder.User()) }

func (s *session) noteID(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if r, ok := request.(interface{ GetSessionId() string }); ok {
		s.id.Store(r.GetSessionId())
	}
	return invoke(metadata.NewOutgoingContext(ctx, metadata.New(s.Headers())), method, request, reply, conn, options...)
}

// call makes a call that the client lacks. Its message types are internal, but registered by name.
func (s *session) call(method string, fields map[string]any) error {
	fields["session_id"], fields["user_context"] = s.id.Load(), map[string]string{"user_id": s.User()}
	text, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	var messages [2]protoreflect.ProtoMessage
	for i, suffix := range []string{"Request", "Response"} {
		kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName("spark.connect." + method + suffix))
		if err != nil {
			return err
		}
		messages[i] = kind.New().Interface()
	}
	if err := protojson.Unmarshal(text, messages[0]); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	return s.conn.Invoke(ctx, "/spark.connect.SparkConnectService/"+method, messages[0], messages[1])
}

func (s *session) close() error {
	_ = s.call("ReleaseSession", map[string]any{}) // an idle session times out on its own
	return s.conn.Close()
}

// query returns a statement's result, which is nil if it has none.
func (s *session) query(ctx context.Context, statement string) (arrow.Table, error) {
	var table *arrow.Table
	frame, err := s.spark.Sql(ctx, statement)
	if err == nil {
		table, err = frame.ToArrow(ctx)
	}
	if ctx.Err() != nil { // leaving a call does not stop its job
		return nil, errors.Join(ctx.Err(), s.call("Interrupt", map[string]any{"interrupt_type": "INTERRUPT_TYPE_ALL"}))
	}
	if err != nil {
		return nil, s.clusterError(err, statement)
	}
	return *table, nil
}

// clusterError keeps Spark's own message, without the statement or the stack trace.
func (s *session) clusterError(err error, statement string) error {
	message := s.hide(strings.Replace(err.Error(), statement, "", 1))
	if start := strings.LastIndex(message[:min(len(message), 200)], "] ["); start >= 0 {
		message = message[start+2:]
	}
	message, _, _ = strings.Cut(message, "\n")
	for _, class := range []string{"PATH_NOT_FOUND", "TABLE_OR_VIEW_NOT_FOUND", "PARSE_SYNTAX_ERROR", "UNRESOLVED_COLUMN", "UNABLE_TO_INFER_SCHEMA", "MALFORMED"} {
		if strings.Contains(message, class) {
			return fault.Input("the cluster cannot read the table: %s", message)
		}
	}
	return fmt.Errorf("the cluster failed: %s", message)
}

// each calls visit with the columns and the number of every row of a statement's result.
func (s *session) each(ctx context.Context, statement string, visit func(columns []arrow.Array, row int)) error {
	table, err := s.query(ctx, statement)
	if err != nil || table == nil {
		return err
	}
	defer table.Release()
	reader := array.NewTableReader(table, -1)
	defer reader.Release()
	for reader.Next() {
		record := reader.RecordBatch()
		for row := range int(record.NumRows()) {
			visit(record.Columns(), row)
		}
	}
	return reader.Err()
}

// quote writes an identifier. Spark reads "name" as a string.
func quote(name string) string { return statesql.Spark.Name(name) }

// literal writes a string.
func literal(text string) string { return statesql.Spark.Literal(text) }
