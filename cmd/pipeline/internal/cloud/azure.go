package cloud

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob"
	azureaccess "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// openAzure settles the account itself. Left alone, azureblob follows a connection string whichever account was
// asked for, and refuses one that holds a signature in place of an account's name.
func openAzure(ctx context.Context, bucket string, settings url.Values) (*blob.Bucket, error) {
	defaultAccount := os.Getenv("AZURE_STORAGE_ACCOUNT")
	account := cmp.Or(settings.Get("storage_account"), defaultAccount)
	hasKey := defaultAccount != "" && os.Getenv("AZURE_STORAGE_KEY") != ""
	hasSignature := os.Getenv("AZURE_STORAGE_SAS_TOKEN") != ""

	connection := cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING"))
	if connection != "" {
		// The portal shows a signature with the ? that goes before it in a URL.
		connection = strings.Replace(strings.TrimSpace(connection), "SharedAccessSignature=?", "SharedAccessSignature=", 1)
		client, err := container.NewClientFromConnectionString(connection, bucket, nil)
		if err != nil {
			return nil, fault.Input("AZURE_STORAGE_CONNECTION_STRING cannot be read: %w", err)
		}
		address, err := url.Parse(client.URL())
		if err != nil { // its message would quote the signature
			return nil, fault.Input("the BlobEndpoint of AZURE_STORAGE_CONNECTION_STRING is not a URL")
		}
		reached := accountAt(address, connection)
		// A signature at a custom domain shows no account, so only an account named in the URL speaks against it.
		unknown := reached == "" && !settings.Has("storage_account")
		sameAccount := account == "" || unknown || strings.EqualFold(account, reached)
		if sameAccount && strings.HasSuffix(address.Hostname(), settings.Get("domain")) {
			return azureblob.OpenBucket(ctx, client, nil)
		}
		if !hasKey && !hasSignature {
			return nil, fault.Input("AZURE_STORAGE_CONNECTION_STRING leads to %s, not to the account that the URL or "+
				"AZURE_STORAGE_ACCOUNT names (%q); change or unset one of them", address.Host, account)
		}
	}
	if account == "" {
		return nil, fault.Input("no storage account is named; set AZURE_STORAGE_ACCOUNT or AZURE_STORAGE_CONNECTION_STRING")
	}
	if hasKey && !strings.EqualFold(account, defaultAccount) {
		return nil, fault.Input("AZURE_STORAGE_KEY is for the account %q, and the URL names %q; change or unset one of them",
			defaultAccount, account)
	}
	service := azureblob.NewDefaultServiceURLOptions()
	service.Protocol = os.Getenv("AZURE_STORAGE_PROTOCOL") // not that of a connection string that is not used
	service.SASToken = strings.TrimPrefix(service.SASToken, "?")
	opener := azureblob.URLOpener{MakeClient: azureblob.NewDefaultClient, ServiceURLOptions: *service}
	return opener.OpenBucketURL(ctx, &url.URL{Scheme: azureblob.Scheme, Host: bucket, RawQuery: settings.Encode()})
}

// accountAt returns the account that a connection string leads to, given its container's address, or "" if it does
// not show. Azure puts the account in the host's name, and emulators put it before the container in the path.
func accountAt(address *url.URL, connection string) string {
	if host := address.Hostname(); strings.Contains(host, ".blob.") {
		account, _, _ := strings.Cut(host, ".")
		return account
	}
	if account, _, ok := strings.Cut(strings.Trim(address.Path, "/"), "/"); ok {
		return account
	}
	for field := range strings.SplitSeq(connection, ";") {
		if account, ok := strings.CutPrefix(field, "AccountName="); ok {
			return account
		}
	}
	return ""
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
