// usage: fetch HOST. Prints http://HOST/page, with Go's own resolver and no C library.
package main

import (
	"io"
	"net"
	"os"
)

func main() {
	connection, err := net.Dial("tcp", os.Args[1]+":80")
	if err == nil {
		_, err = io.WriteString(connection, "GET /page HTTP/1.0\r\n\r\n")
	}
	if err == nil {
		_, err = io.Copy(os.Stdout, connection)
	}
	if err != nil {
		println(err.Error())
		os.Exit(1)
	}
}
