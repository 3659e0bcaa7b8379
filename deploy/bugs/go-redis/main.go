// Command go-redis keeps a go-redis client busy, with the library's defaults.
// go.mod has a version that leaks, and fixed.mod one that does not.
package main

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
)

func main() {
	options, err := redis.ParseURL(os.Getenv("SOAK_BROKER"))
	if err != nil {
		log.Fatal(err)
	}
	client := redis.NewClient(options)
	for range time.Tick(10 * time.Millisecond) {
		if err := client.Ping(context.Background()).Err(); err != nil {
			log.Print(err)
		}
	}
}
