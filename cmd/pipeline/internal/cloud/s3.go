package cloud

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	endpoints "github.com/aws/smithy-go/endpoints"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/tablebayes/tablebayes/internal/fault"
)

func openS3(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	anonymous, err := boolean(settings, "anonymous", false)
	if err != nil {
		return nil, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithRegion(settings.Get("region")), config.WithDefaultRegion("us-east-1"),
		config.WithSharedConfigProfile(settings.Get("profile")), config.WithLogger(logging.Nop{}),
	}
	if anonymous {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	cfg, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, err
	}
	var checksums aws.RequestChecksumCalculation
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if settings.Has("endpoint") {
			o.BaseEndpoint = new(settings.Get("endpoint"))
		}
		// Other makers' servers seldom have a host name for each bucket, or take Amazon's trailing checksums.
		custom := o.BaseEndpoint != nil
		if custom {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		o.UsePathStyle, err = boolean(settings, "path_style", custom)
		checksums = o.RequestChecksumCalculation
		followRegion(o)
	})
	if err != nil {
		return nil, err
	}
	return s3blob.OpenBucket(ctx, client, bucket, &s3blob.Options{RequestChecksumCalculation: checksums})
}

func ifUnchangedS3(seen *blob.Attributes, write func(any) bool) bool {
	var input *transfermanager.UploadObjectInput
	if !write(&input) {
		return false
	}
	input.IfMatch = &seen.ETag
	return true
}

// A regionFollower sends requests to the bucket's own region. S3 refuses a request that is meant for another, and
// names the right one in a header, which the SDK ignores. A read is then sent again. A write is not, since its body
// is spent, but every command reads before it writes.
type regionFollower struct {
	s3.EndpointResolverV2
	region atomic.Value // a string
}

func followRegion(o *s3.Options) {
	f := &regionFollower{EndpointResolverV2: s3.NewDefaultEndpointResolverV2()}
	f.region.Store(o.Region)
	o.EndpointResolverV2 = f
	o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("FollowRegion", f.send), middleware.Before)
	})
}

// ResolveEndpoint gives the host, and with it the region for which the request is signed.
func (f *regionFollower) ResolveEndpoint(ctx context.Context, p s3.EndpointParameters) (endpoints.Endpoint, error) {
	p.Region = new(f.region.Load().(string))
	return f.EndpointResolverV2.ResolveEndpoint(ctx, p)
}

func (f *regionFollower) send(
	ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	tried := f.region.Load()
	out, metadata, err := next.HandleInitialize(ctx, in)
	if region := regionIn(err); region != "" && region != tried && isRead(in.Parameters) {
		f.region.Store(region)
		out, metadata, err = next.HandleInitialize(ctx, in)
	}
	if region := regionIn(err); region != "" && statusOf(err) != http.StatusBadRequest {
		err = fault.Input("the bucket is in the region %s, which this endpoint does not serve; "+
			"give that region's endpoint, or none", region)
	}
	return out, metadata, err
}

func isRead(input any) bool {
	switch input.(type) {
	case *s3.HeadObjectInput, *s3.GetObjectInput, *s3.ListObjectsV2Input:
		return true
	}
	return false
}

func statusOf(err error) int {
	var failure *awshttp.ResponseError
	if !errors.As(err, &failure) {
		return 0
	}
	return failure.HTTPStatusCode()
}

// regionIn returns the bucket's region if an error may be due to asking another. Where the host is right and only
// the signature's region is wrong, the status is 400.
func regionIn(err error) string {
	misdirected := []int{http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusBadRequest}
	var failure *awshttp.ResponseError
	if !errors.As(err, &failure) || !slices.Contains(misdirected, failure.HTTPStatusCode()) {
		return ""
	}
	return failure.Response.Header.Get("X-Amz-Bucket-Region")
}
