import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;
import weka.filters.Filter;
import weka.filters.unsupervised.attribute.Remove;

/**
 * Scores folds for reduction_tables.py, so that one JVM serves them all.
 *
 * A request is a line of four tab-separated fields: an ARFF file, then the numbers of the columns
 * (the class last), the training rows and the test rows. The answer is the number of test rows
 * that each classifier gets right, with Weka's default settings.
 */
public class WekaFolds {
    static final String[] CLASSIFIERS = {
        "bayes.NaiveBayes", "trees.REPTree", "meta.LogitBoost", "functions.SMO",
        "meta.FilteredClassifier", "meta.Bagging", "rules.PART", "lazy.IBk", "trees.J48",
        "rules.JRip",
    };

    public static void main(String[] arguments) throws Exception {
        Map<String, Instances> tables = new HashMap<>();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = requests.readLine()) != null; ) {
            String[] fields = line.split("\t");
            if (!tables.containsKey(fields[0])) tables.put(fields[0], DataSource.read(fields[0]));
            Instances table = columns(tables.get(fields[0]), numbers(fields[1]));
            Instances train = rows(table, numbers(fields[2]));
            Instances test = rows(table, numbers(fields[3]));
            for (String name : CLASSIFIERS) {
                Classifier classifier = Classifier.forName("weka.classifiers." + name, null);
                classifier.buildClassifier(new Instances(train));
                int right = 0;
                for (int row = 0; row < test.numInstances(); row++) {
                    double predicted = classifier.classifyInstance(test.instance(row));
                    if (predicted == test.instance(row).classValue()) right++;
                }
                System.out.print(right + " ");
            }
            System.out.println();
        }
    }

    static int[] numbers(String field) {
        return java.util.Arrays.stream(field.split(" ")).mapToInt(Integer::parseInt).toArray();
    }

    static Instances columns(Instances table, int[] kept) throws Exception {
        Remove remove = new Remove();
        remove.setAttributeIndicesArray(kept);
        remove.setInvertSelection(true);
        remove.setInputFormat(table);
        Instances result = Filter.useFilter(table, remove);
        result.setClassIndex(result.numAttributes() - 1);
        return result;
    }

    static Instances rows(Instances table, int[] kept) {
        Instances result = new Instances(table, kept.length);
        for (int row : kept) result.add(table.instance(row));
        return result;
    }
}
