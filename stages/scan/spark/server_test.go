//go:build integration

package spark_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/tablebayes/tablebayes/stages/scan/spark"
)

// startServer starts Spark, all on the loopback address. Each executor is a process of its own, with one core.
func startServer(executors int, jars string, settings ...string) (url string, stop func()) {
	dir := must(os.MkdirTemp("", "spark-"))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().(*net.TCPAddr)
	must(0, listener.Close())
	args := []string{
		"--class", "org.apache.spark.sql.connect.service.SparkConnectServer",
		"--master", fmt.Sprintf("local-cluster[%d,1,1024]", executors),
	}
	if jars != "" {
		args = append(args, "--jars", jars)
	}
	settings = append(settings,
		"connect.grpc.binding.address=127.0.0.1", "connect.grpc.binding.port="+strconv.Itoa(address.Port),
		"driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false", "master.rest.enabled=false",
		"sql.shuffle.partitions=4", "local.dir="+dir, "sql.catalogImplementation=in-memory",
		"sql.catalog.lake.warehouse="+dir+"/lake")
	for _, setting := range settings {
		args = append(args, "--conf", "spark."+setting)
	}
	server := exec.Command("spark-submit", args...)
	output := must(os.Create(filepath.Join(dir, "log")))
	server.Dir = dir
	server.Stdout, server.Stderr = output, output
	server.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	server.Env = append(os.Environ(),
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "SPARK_SCALA_VERSION=2.13", "SPARK_WORKER_DIR="+dir)
	must(0, server.Start())
	stop = func() {
		_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
		_ = server.Wait() // it was killed
		_ = os.RemoveAll(dir)
	}
	url = "sc://" + address.String()
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(time.Second) {
		_, err := spark.Strings(context.Background(), url, "SELECT 1")
		if err == nil {
			return url, stop
		}
		if time.Now().After(deadline) {
			logged := must(os.ReadFile(output.Name()))
			stop()
			log.Fatalf("Spark did not start: %v\n%s", err, logged)
		}
	}
}
