package cloud

import (
	"errors"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"google.golang.org/api/googleapi"
)

// denied reports whether any of the clouds' SDKs says that the user lacks a right.
func denied(err error) bool {
	status := 0
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		status = reply.HTTPStatusCode()
	}
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		status = reply.Code
	}
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		status = reply.StatusCode
	}
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
