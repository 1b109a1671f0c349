package weir.bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** The other end of jvm.py: a line of tab-separated words in, one line out. */
final class CommandLoop {
    interface Handler {
        Object answer(String[] words) throws Exception;
    }

    private CommandLoop() {}

    /** Ends the process when the input ends or a command fails, whatever threads are left. */
    static void serve(Handler handler) {
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                System.out.println(handler.answer(line.split("\t")));
            }
        } catch (Exception error) {
            die(error);
        }
        System.exit(0);
    }

    static void die(Throwable error) {
        error.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
