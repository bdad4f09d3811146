// Package cloud gives package lake its drivers for s3://, gs:// and az://. Only a program imports it, so
// that no library links the clouds' SDKs.
package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	azureaccess "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcp"
	"google.golang.org/api/option"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/lake"
)

func init() {
	lake.Drivers["s3"] = lake.Driver{Settings: []string{"endpoint", "region", "profile", "path_style", "anonymous"}, Open: openS3, IfUnchanged: ifUnchangedS3}
	lake.Drivers["gs"] = lake.Driver{Settings: []string{"endpoint", "anonymous"}, Open: openGoogle, IfUnchanged: ifUnchangedGoogle}
	lake.Drivers["az"] = lake.Driver{Settings: []string{"storage_account", "domain"}, Open: openAzure, IfUnchanged: ifUnchangedAzure}
}

func boolean(settings url.Values, name string, unset bool) (bool, error) {
	if !settings.Has(name) {
		return unset, nil
	}
	value, err := strconv.ParseBool(settings.Get(name))
	if err != nil {
		return false, fault.Input("the setting %s must be true or false", name)
	}
	return value, nil
}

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

// openGoogle finds the credentials itself, because gcsblob's URL opener prints its failures to stdout and goes on.
func openGoogle(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	anonymous, err := boolean(settings, "anonymous", os.Getenv("STORAGE_EMULATOR_HOST") != "")
	if err != nil {
		return nil, err
	}
	client := gcp.NewAnonymousHTTPClient(gcp.DefaultTransport())
	if !anonymous {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w; for a public bucket, set anonymous to true in the URL", err)
		}
		if client, err = gcp.NewHTTPClient(gcp.DefaultTransport(), gcp.CredentialsTokenSource(credentials)); err != nil {
			return nil, err
		}
	}
	var options gcsblob.Options
	if settings.Has("endpoint") {
		options.ClientOptions = append(options.ClientOptions, option.WithEndpoint(strings.TrimSuffix(settings.Get("endpoint"), "/")+"/storage/v1/"))
	}
	return gcsblob.OpenBucket(ctx, client, bucket, &options)
}

func ifUnchangedGoogle(seen *blob.Attributes, write func(any) bool) bool {
	var attributes storage.ObjectAttrs
	var object **storage.ObjectHandle
	if !seen.As(&attributes) || !write(&object) {
		return false
	}
	*object = (*object).If(storage.Conditions{GenerationMatch: attributes.Generation})
	return true
}

func openAzure(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	opener := azureblob.URLOpener{MakeClient: azureblob.NewDefaultClient, ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions()}
	service := &opener.ServiceURLOptions
	if cmp.Or(settings.Get("storage_account"), service.AccountName) == "" {
		return nil, fault.Input("no storage account is named; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	}
	if !service.IsLocalEmulator && cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING")) != "" {
		service.Protocol = "" // the client takes its address from the connection string, which may say http
	}
	return opener.OpenBucketURL(ctx, &url.URL{Scheme: azureblob.Scheme, Host: bucket, RawQuery: settings.Encode()})
}

func ifUnchangedAzure(seen *blob.Attributes, write func(any) bool) bool {
	var options *azblob.UploadStreamOptions
	if !write(&options) {
		return false
	}
	options.AccessConditions = &azureaccess.AccessConditions{
		ModifiedAccessConditions: &azureaccess.ModifiedAccessConditions{IfMatch: new(azcore.ETag(seen.ETag))},
	}
	return true
}
