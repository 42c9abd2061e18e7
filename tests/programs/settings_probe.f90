! Lets settings_probe.c call the Fortran that proftune emits.
module probe
  use, intrinsic :: iso_c_binding
  use tuned_cache
  implicit none
contains
  function text(string)
    character(kind=c_char), intent(in) :: string(100)
    character(100) :: text
    text = transfer(string, text)
    text = text(:index(text, c_null_char) - 1)
  end function

  integer(c_int) function for_file(fapl, path) bind(c, name="set_tuned_cache")
    integer(c_int64_t), value :: fapl
    character(kind=c_char), intent(in) :: path(*)
    call set_tuned_cache(fapl, text(path), for_file)
  end function

  integer(c_int) function for_dataset(dapl, path, dataset) bind(c, name="set_tuned_dataset")
    integer(c_int64_t), value :: dapl
    character(kind=c_char), intent(in) :: path(*), dataset(*)
    call set_tuned_dataset(dapl, text(path), text(dataset), for_dataset)
  end function
end module
