// Shared by the C++ header's tests, which are run as: TEST WORKLOAD RECORDING PROFILE
#include "../check.h"

#include <fstream>
#include <proftune/core.hpp>
#include <string_view>

using namespace std::literals;

inline bool has(std::string_view text, std::string_view words) { return text.find(words) != text.npos; }

// Whether report() wrote a whole page with these words.
template <class Result>
bool reports(const Result &result, std::string_view words) {
    result.report("page.html");
    std::string page;
    std::getline(std::ifstream("page.html"), page, '\0');
    return has(page, words) && has(page, "</html>");
}

#define THROWS(expression, expected, words)                              \
    try {                                                                \
        (void)(expression);                                              \
        CHECK(!"throws: " #expression);                                  \
    } catch (const proftune::Error &error) {                             \
        CHECK(error.status() == (expected) && has(error.what(), words)); \
    }

// Not a std::exception, so that only a true rethrow can deliver it.
struct Stop {
    proftune_stage stage;
};

inline void stop(const proftune_progress &progress) { throw Stop{progress.stage}; }

#define STOPS(expression, expected)         \
    try {                                   \
        (void)(expression);                 \
        CHECK(!"stops: " #expression);      \
    } catch (const Stop &stopped) {         \
        CHECK(stopped.stage == (expected)); \
    }

// The working folder, for as long as it lives.
class Scratch {
public:
    Scratch() {
        char name[] = "cpp-XXXXXX";
        CHECK(mkdtemp(name));
        folder_ = std::filesystem::absolute(name);
        std::filesystem::current_path(folder_);
    }
    ~Scratch() {
        std::filesystem::current_path(folder_.parent_path());
        std::filesystem::remove_all(folder_);
    }

private:
    proftune::Path folder_;
};
