// Of 30 calls in a loop, every third throws, through a frame that has a destructor to run.
#include <string>
#include <vector>

namespace demo {
void check(int value) {
    std::string held(40, 'x');
    if (value % 3 == 0) throw value;
}

int count_failures(const std::vector<int> &values) {
    int failures = 0;
    for (int value : values) {
        try {
            check(value);
        } catch (int) {
            failures++;
        }
    }
    return failures;
}
}  // namespace demo

int main() {
    std::vector<int> values;
    for (int value = 0; value < 30; value++) values.push_back(value);
    return demo::count_failures(values) != 10;
}
