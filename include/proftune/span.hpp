// Ranges over arrays that belong to someone else.
#ifndef PROFTUNE_SPAN_HPP
#define PROFTUNE_SPAN_HPP

#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <utility>

namespace proftune {

// A read-only array. As a parameter it also takes a vector, an array or a list in braces.
template <class T>
class Span {
public:
    constexpr Span() noexcept = default;
    // A template, so that {0, 1} is a list of two numbers and not a null pointer with a length.
    template <class U, class = std::enable_if_t<std::is_same_v<U, T>>>
    constexpr Span(const U *data, std::size_t size) noexcept : data_(data), size_(data ? size : 0) {}
    constexpr Span(std::initializer_list<T> list) noexcept : Span(list.begin(), list.size()) {}
    template <class Array, class = std::enable_if_t<
                               std::is_same_v<decltype(std::data(std::declval<const Array &>())), const T *>>>
    constexpr Span(const Array &array) noexcept : Span(std::data(array), std::size(array)) {}

    constexpr const T *data() const noexcept { return data_; }
    constexpr std::size_t size() const noexcept { return size_; }
    constexpr bool empty() const noexcept { return size_ == 0; }
    constexpr const T *begin() const noexcept { return data_; }
    constexpr const T *end() const noexcept { return data_ + size_; }
    constexpr const T &operator[](std::size_t index) const noexcept { return data_[index]; }

private:
    const T *data_ = nullptr;
    std::size_t size_ = 0;
};

template <class T>
Span(const T *, std::size_t) -> Span<T>;

// An array of pointers, seen as the structs that they point to. Structs that may grow are lent this way.
template <class T>
class List {
public:
    class iterator {
    public:
        using iterator_category = std::forward_iterator_tag;
        using value_type = T;
        using difference_type = std::ptrdiff_t;
        using pointer = const T *;
        using reference = const T &;

        iterator() noexcept = default;
        explicit iterator(const T *const *place) noexcept : place_(place) {}
        reference operator*() const noexcept { return **place_; }
        pointer operator->() const noexcept { return *place_; }
        iterator &operator++() noexcept { return *this = iterator(place_ + 1); }
        iterator operator++(int) noexcept { return iterator(place_++); }
        bool operator==(iterator other) const noexcept { return place_ == other.place_; }
        bool operator!=(iterator other) const noexcept { return place_ != other.place_; }

    private:
        const T *const *place_ = nullptr;
    };

    List(const T *const *pointers, std::size_t size) noexcept : pointers_(pointers, size) {}

    std::size_t size() const noexcept { return pointers_.size(); }
    bool empty() const noexcept { return pointers_.empty(); }
    iterator begin() const noexcept { return iterator(pointers_.begin()); }
    iterator end() const noexcept { return iterator(pointers_.end()); }
    const T &operator[](std::size_t index) const noexcept { return *pointers_[index]; }

private:
    Span<const T *> pointers_;
};

}  // namespace proftune

#endif
