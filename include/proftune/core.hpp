// What every area shares: errors, strings and ownership.
#ifndef PROFTUNE_CORE_HPP
#define PROFTUNE_CORE_HPP

#if __cplusplus < 201703L
#error "proftune's C++ headers need C++17"
#endif

#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "../proftune.h"
#include "arrays.hpp"

namespace proftune {

using Path = std::filesystem::path;

class Error : public std::runtime_error {
public:
    Error(proftune_status status, const std::string &reason) : std::runtime_error(reason), status_(status) {}
    proftune_status status() const noexcept { return status_; }

private:
    proftune_status status_;
};

// A string parameter. Only a view, which has no NUL, is copied. {} is the NULL that some calls take for a default.
class Text {
public:
    Text(const char *text = nullptr) noexcept : text_(text) {}
    Text(const std::string &text) noexcept : text_(text.c_str()) {}
    Text(std::string_view text) : copy_(std::make_shared<const std::string>(text)), text_(copy_->c_str()) {}
    operator const char *() const noexcept { return text_; }

private:
    std::shared_ptr<const std::string> copy_;
    const char *text_;
};

inline const char *version() noexcept { return proftune_version(); }

namespace detail {

// The parentheses keep out the macro of PROFTUNE_NO_TIMERS.
inline void check(proftune_status status) {
    if (status != PROFTUNE_OK) throw Error(status, (proftune_last_error)());
}

// The output of a call, which is its last parameter.
template <class Output, class Call, class... Inputs>
Output output(Call call, const Inputs &...inputs) {
    Output value{};
    check(call(inputs..., &value));
    return value;
}

inline std::string take_text(char *text) {
    return std::unique_ptr<char, void (*)(char *)>(text, proftune_string_free).get();
}

template <class Call, class... Inputs>
std::string text(Call call, const Inputs &...inputs) {
    return take_text(output<char *>(call, inputs...));
}

template <class Object, class Call, class... Inputs>
Object make(Call call, const Inputs &...inputs) {
    return Object(output<typename Object::Handle *>(call, inputs...));
}

// For a parameter where C would take an empty object's NULL for the default.
template <class Object>
const typename Object::Handle *required(const Object &object) {
    if (!object) throw Error(PROFTUNE_ERROR_ARGUMENT, "an object was used after it was moved from or released");
    return object.handle();
}

// After a move it is empty, and its calls throw.
template <class T, void (*Free)(T *)>
class Owner {
public:
    using Handle = T;

    // Takes over an object from the C API.
    explicit Owner(T *handle) noexcept : handle_(handle) {}

    T *handle() noexcept { return handle_.get(); }
    const T *handle() const noexcept { return handle_.get(); }
    [[nodiscard]] T *release() noexcept { return handle_.release(); }
    explicit operator bool() const noexcept { return handle_ != nullptr; }

private:
    struct Deleter {
        void operator()(T *handle) const noexcept { Free(handle); }
    };
    std::unique_ptr<T, Deleter> handle_;
};

template <class T, void (*Free)(T *), class Result, proftune_status (*Get)(const T *, const Result **)>
class Lender : public Owner<T, Free> {
public:
    using Owner<T, Free>::Owner;

    const Result &result() const & { return *output<const Result *>(Get, this->handle()); }
    // It would outlive a temporary: give the object a name first.
    void result() const && = delete;
};

template <class T, void (*Free)(T *), class Result, proftune_status (*Get)(const T *, const Result **),
          proftune_status (*Render)(const T *, int, size_t, char **)>
class Report : public Lender<T, Free, Result, Get> {
public:
    using Lender<T, Free, Result, Get>::Lender;

    std::string render(proftune_form form = PROFTUNE_FORM_TEXT, size_t width = 0) const {
        return text(Render, this->handle(), form, width);
    }
};

}  // namespace detail
}  // namespace proftune

#endif
