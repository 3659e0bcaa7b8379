import java.util.ArrayList;

/** Keeps 32 MiB through a full collection, says so, and waits. */
public class Retain {
    static final ArrayList<byte[]> kept = new ArrayList<>();
    static volatile byte[] garbage;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 512; i++) {
            kept.add(new byte[64 << 10]);
            for (int j = 0; j < 4; j++) {
                garbage = new byte[64 << 10];
            }
        }
        System.gc();
        System.out.println("ready");
        Thread.sleep(300_000);
    }
}
