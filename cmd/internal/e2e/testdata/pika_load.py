"""A standing load on pika. With "leak" it loses a file at each recovery; with "deaf" it stops consuming at its third."""
import json
import os
import sys
import time

import pika

mode = sys.argv[1] if len(sys.argv) > 1 else "healthy"
counters = {"published": 0, "consumed": 0}
lost = []


def consume(*_):
    counters["consumed"] += 1


def work(connection, listening):
    channel = connection.channel()
    queue = channel.queue_declare("", exclusive=True, arguments={"x-max-length": 100}).method.queue
    if listening:
        channel.basic_consume(queue, consume, auto_ack=True)
    printed = 0.0
    while True:
        channel.basic_publish("", queue, b"x")
        counters["published"] += 1
        connection.sleep(0.02)
        if time.monotonic() - printed > 0.1:
            printed = time.monotonic()
            print(json.dumps(counters), flush=True)


recoveries = 0
while True:
    try:
        work(pika.BlockingConnection(pika.URLParameters(os.environ["SOAK_BROKER"])), mode != "deaf" or recoveries < 3)
    except pika.exceptions.AMQPError as error:
        print("lost", os.environ["SOAK_BROKER"], repr(error), flush=True)
    recoveries += 1
    if mode == "leak":
        lost.append(open(os.devnull))
    time.sleep(0.02)
