import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DefaultConsumer;
import com.rabbitmq.client.Envelope;
import com.rabbitmq.client.Recoverable;
import com.rabbitmq.client.RecoveryListener;
import com.rabbitmq.client.ShutdownSignalException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;

/** Publishes and consumes through the library's own recovery. Its argument is the KiB to retain at each one. */
public class JavaLoad {
    private static final List<byte[]> retained = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        int retainKiB = Integer.parseInt(args[0]);
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri(System.getenv("SOAK_BROKER"));
        factory.setNetworkRecoveryInterval(50);
        Connection connection = factory.newConnection();
        ((Recoverable) connection).addRecoveryListener(new RecoveryListener() {
            @Override
            public void handleRecovery(Recoverable recovered) {
                if (retainKiB > 0) {
                    retained.add(new byte[retainKiB << 10]);
                }
            }

            @Override
            public void handleRecoveryStarted(Recoverable recovering) {}
        });

        Channel channel = connection.createChannel();
        String queue = "java-" + UUID.randomUUID();
        channel.queueDeclare(queue, true, false, false, null);
        AtomicLong consumed = new AtomicLong();
        channel.basicConsume(queue, true, new DefaultConsumer(channel) {
            @Override
            public void handleDelivery(String tag, Envelope envelope, AMQP.BasicProperties properties, byte[] body) {
                consumed.incrementAndGet();
            }
        });

        long published = 0;
        for (long turn = 1; ; turn++) {
            try {
                channel.basicPublish("", queue, null, new byte[256]);
                published++;
            } catch (IOException | ShutdownSignalException cut) {
                // The library is recovering.
            }
            if (turn % 3 == 0) {
                System.out.println("{\"published\":" + published + ",\"consumed\":" + consumed.get() + "}");
            }
            Thread.sleep(20);
        }
    }
}
